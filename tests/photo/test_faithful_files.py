"""A file looks as its source did, and ExifTool reads the same values from both."""

import io
import struct
import subprocess
import sys
from dataclasses import replace

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from helpers import DATA, SHARED, ground, needs_public_data
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps
from PIL.ExifTags import IFD, Base, Interop
from PIL.PngImagePlugin import PngInfo

from blobsmith.geometry import Box
from blobsmith.photo import Metadata, Photo, profiles, read_photo, write_photo
from blobsmith.photo.formats import boxes
from blobsmith.photo.metadata import xmp
from blobsmith.photo.metadata.exif import Exif

FILES = DATA / "files"
pillow_heif.register_heif_opener()


def saved(source, target):
    photo = read_photo(source)
    pixels = photo.pixels.copy()
    pixels[:4, :4] = 0
    write_photo(replace(photo, pixels=pixels), target)
    return target


def as_shown(path):
    """In sRGB, by Pillow's own colour management."""
    image = Image.open(path)
    if profile := image.info.get("icc_profile"):
        image = ImageCms.profileToProfile(
            image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    return np.asarray(image.convert("RGB"), float)


def from_light(light):
    return 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


@needs_public_data
def test_exiftool_reads_the_same_from_the_public_samples(exiftool, tmp_path):
    """The largest are left to `measurements.metadata`."""
    found = [*SHARED.glob("data/awkward/**/*.*"), *SHARED.glob("data/coco/images/000000000*")]
    sources = [one for one in found if one.stat().st_size < 300_000]
    targets = [saved(one, tmp_path / one.name) for one in sources]
    before, after = exiftool.read_tags(*sources), exiftool.read_tags(*targets)
    assert sum(key.startswith(("XMP", "ExifIFD", "IPTC")) for one in before for key in one) > 500
    changes = dict(zip(sources, map(exiftool.changes, before, after), strict=True))
    assert {source.name: lost for source, lost in changes.items() if lost} == {}


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif", ".heic"])
def test_a_little_endian_comment_stays_readable(suffix, exiftool, tmp_path):
    [tags] = exiftool.read_tags(saved(FILES / "little-endian-comment.jpg", tmp_path / f"a{suffix}"))
    assert tags["ExifIFD:UserComment"] == "東京の夜"


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".avif"])
def test_a_maker_note_stays_where_its_offsets_point(order, suffix, tmp_path):
    def directory(*entries):
        rows = (struct.pack(f"{order}HHLL", *one) for one in entries)
        return struct.pack(f"{order}H", len(entries)) + b"".join(rows) + bytes(4)

    tiff = (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(f"{order}L", 8)
    tiff += directory((IFD.Exif, 4, 1, 26)) + directory((Base.MakerNote, 7, 26, 60))
    tiff = tiff.ljust(60, b"\0") + directory((6, 2, 8, 78)) + b"EOS 90D\0"
    pixels = ground().astype(np.uint16) * 257 + 1
    write_photo(Photo(pixels, Metadata(exif=b"Exif\0\0" + tiff)), tmp_path / f"a{suffix}")
    data = (tmp_path / f"a{suffix}").read_bytes()
    assert data[data.index(tiff[:4]) :][60:86] == tiff[60:]
    assert suffix != ".tif" or (read_photo(tmp_path / "a.tif").pixels == pixels).all()


@given(
    st.lists(st.tuples(st.integers(10, 200), st.integers(0, 255)), max_size=6), st.integers(0, 99)
)
def test_damaged_exif_is_read_as_far_as_it_goes(damage, cut):
    block = bytearray(Image.open(FILES / "little-endian-comment.jpg").info["exif"])
    for at, value in damage:
        block[at % len(block)] = value
    exif = Exif.of(bytes(block[: len(block) - cut])).sifted(lambda field: False)
    assert Exif.of(exif.block()).tags == exif.tags


def test_a_long_exif_block_keeps_its_orientation_and_its_text(exiftool, tmp_path):
    target = saved(FILES / "long-exif.jpg", tmp_path / "a.jpg")
    before, after = exiftool.read_tags(FILES / "long-exif.jpg", target)
    assert (exiftool.changes(before, after), after["IFD0:Orientation"]) == ({}, "6")


def test_long_xmp_runs_on_in_a_jpeg(exiftool, tmp_path):
    items = "".join(f"<rdf:li>keyword {number}</rdf:li>" for number in range(4000))
    dc = 'xmlns:dc="http://purl.org/dc/elements/1.1/" dc:source="film"'
    packet = xmp.packet_of(dc, f"<dc:subject><rdf:Bag>{items}</rdf:Bag></dc:subject>")
    write_photo(Photo(ground(), Metadata(xmp=packet)), tmp_path / "a.jpg")
    [tags] = exiftool.read_tags(saved(tmp_path / "a.jpg", tmp_path / "b.jpg"))
    assert "'keyword 999'" in tags["XMP-dc:Subject"]
    assert b"keyword 3999" in read_photo(tmp_path / "b.jpg").metadata.xmp
    assert b"film" in Image.open(tmp_path / "b.jpg").info["xmp"]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_an_orientation_in_xmp_alone_is_left_to_the_viewer(suffix, tmp_path):
    """Browsers ignore it, and Pillow follows it."""
    source = FILES / "xmp-orientation.jpg"
    before, after = Image.open(source), Image.open(saved(source, tmp_path / f"a{suffix}"))
    assert (after.size, "exif" in after.info) == (before.size, False)
    assert ImageOps.exif_transpose(after).size == ImageOps.exif_transpose(before).size


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".avif", ".heic", ".gif"])
@pytest.mark.parametrize("name", ["linear-curve.heic", "linear-gamma.png"])
def test_a_linear_file_looks_as_it_did(name, suffix, tmp_path):
    expected = from_light(np.asarray(Image.open(FILES / name)) / 255)
    shown = as_shown(saved(FILES / name, tmp_path / f"a{suffix}"))
    assert np.median(np.abs(shown - expected)) < 4


def test_the_usual_gamma_means_srgb(tmp_path):
    (chunks := PngInfo()).add(b"gAMA", (45455).to_bytes(4))
    Image.fromarray(ground()).save(tmp_path / "a.png", pnginfo=chunks)
    assert read_photo(tmp_path / "a.png").metadata.profile is None


def test_an_avifs_codes_are_read_and_kept(tmp_path):
    Image.new("RGB", (32, 32), (46, 46, 46)).save(file := io.BytesIO(), "AVIF", quality=100)
    linear = file.getvalue().replace(b"nclx\0\1\0\x0d", b"nclx\0\1\0\x08")
    (tmp_path / "a.avif").write_bytes(linear)
    target = saved(tmp_path / "a.avif", tmp_path / "b.avif")
    assert as_shown(target)[20, 20] == pytest.approx([118] * 3, abs=3)


def test_a_cameras_mark_for_adobe_rgb_counts_as_a_profile(tmp_path):
    (exif := Image.Exif())[IFD.Exif] = {
        Base.ColorSpace: 0xFFFF,
        IFD.Interop: {Interop.InteropIndex: "R03"},
    }
    Image.new("RGB", (16, 16), (219, 0, 0)).save(tmp_path / "a.jpg", exif=exif, quality=100)
    # sRGB's red is (0.859, 0, 0) in Adobe RGB.
    assert as_shown(saved(tmp_path / "a.jpg", tmp_path / "a.png"))[9, 9] == pytest.approx(
        (255, 0, 0), abs=2
    )


def test_a_profile_after_a_jpegs_frame_header_is_found(tmp_path):
    profile = profiles.profile_from_codes(12, 13)
    Image.fromarray(ground()).save(file := io.BytesIO(), "JPEG")
    body = b"ICC_PROFILE\0\1\1" + profile
    late = b"\xff\xe2" + (len(body) + 2).to_bytes(2) + body + b"\xff\xda"
    (tmp_path / "a.jpg").write_bytes(file.getvalue().replace(b"\xff\xda", late))
    assert Image.open(saved(tmp_path / "a.jpg", tmp_path / "b.jpg")).info["icc_profile"] == profile


def test_half_transparent_pixels_do_not_darken(tmp_path):
    target = saved(FILES / "premultiplied.heic", tmp_path / "a.png")
    assert Image.open(target).getpixel((70, 50)) == pytest.approx((199, 199, 199, 128), abs=2)


def test_a_12_bit_jpeg_opens_at_its_depth(tmp_path):
    stored = imagecodecs.jpeg8_decode((FILES / "12-bit.jpg").read_bytes())
    kept = imagecodecs.png_decode(saved(FILES / "12-bit.jpg", tmp_path / "a.png").read_bytes())
    assert (np.rint(kept / 65535 * 4095) == stored)[4:].all()
    assert (
        np.median(np.abs(as_shown(saved(FILES / "12-bit.jpg", tmp_path / "a.jpg")) - stored / 16))
        < 4
    )


@pytest.mark.parametrize("text", ["\nexif\n  99\n{}\n", "\n\n 4\n{}0\n", "\nmy exif\n7\n{}\n!"])
def test_a_raw_profile_may_misstate_its_length(text, tmp_path):
    (exif := Image.Exif())[Base.Artist] = "Ann"
    (chunks := PngInfo()).add_text("Raw profile type exif", text.format(exif.tobytes().hex()))
    Image.fromarray(ground()).save(tmp_path / "a.png", pnginfo=chunks)
    assert Image.open(saved(tmp_path / "a.png", tmp_path / "b.png")).getexif()[Base.Artist] == "Ann"


def test_a_pngs_long_text_does_not_stop_it_opening(tmp_path):
    (chunks := PngInfo()).add_text("workflow", "many words " * 200_000, zip=True)
    Image.fromarray(ground()).save(tmp_path / "a.png", pnginfo=chunks)
    assert b"workflow" in saved(tmp_path / "a.png", tmp_path / "b.png").read_bytes()


def test_a_deep_animated_avif_opens_on_its_first_frame(tmp_path):
    """In a process of its own, because the fault was a crash."""
    frames = np.full((3, 32, 32, 3), 100, np.uint16) * np.uint16([1, 4, 7])[:, None, None, None]
    (tmp_path / "a.avif").write_bytes(imagecodecs.avif_encode(frames, bitspersample=10))
    program = "import blobsmith; print(blobsmith.Scene.open('a.avif').photo.pixels.mean() / 64)"
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)
    assert float(printed) == pytest.approx(100, abs=2)


def test_the_clean_aperture_is_what_libheif_shows():
    data = (FILES / "linear-curve.heic").read_bytes()
    assert boxes.shown_part(data, Box(0, 0, 150, 102)) == Box(0, 0, 149, 101)


@needs_public_data
def test_an_avifs_crop_holds(tmp_path):
    source = SHARED / "faults/files/cropped.avif"
    whole = imagecodecs.avif_decode(source.read_bytes())  # 12 × 34, of which 8 × 10 at (4, 6) show.
    shown = read_photo(saved(source, tmp_path / "a.png")).pixels
    assert (np.rint(shown / 65535 * 1023) == np.rot90(whole[6:16, 4:12]))[4:].all()


TITLED = xmp.packet_of(
    'xmlns:a="urn:a" xmlns:GDepth="http://ns.google.com/photos/1.0/depthmap/"'
    ' GDepth:Near="1" a:title="one&#xA;two"',
    "<GDepth:Data/>",
)


@pytest.mark.parametrize(
    "packet",
    [
        TITLED + b"\0\0 \n",
        TITLED + b"\xff",
        TITLED.replace(b"two", b"two&#x0;\1"),
        TITLED.decode().encode("utf-16-le"),
    ],
    ids=["padded", "junk", "control characters", "UTF-16"],
)
def test_untidy_xmp_is_kept(packet, tmp_path):
    Image.fromarray(ground()).save(tmp_path / "a.jpg", xmp=packet)
    kept = Image.open(saved(tmp_path / "a.jpg", tmp_path / "b.jpg")).info["xmp"]
    assert [one.text for one in xmp.fields_of(kept)] == ["", "one\ntwo"]


def test_a_pngs_exif_may_have_a_jpegs_prefix(tmp_path):
    (exif := Image.Exif())[Base.Orientation] = 6
    Image.fromarray(ground(60, 90)).save(tmp_path / "a.png", exif=b"Exif\0\0" + exif.tobytes())
    assert read_photo(tmp_path / "a.png").box.shape == (90, 60)


def test_a_microscopes_stack_gives_a_sound_first_frame(tmp_path):
    stack = np.zeros((5, 16, 16), np.uint8)
    tifffile.imwrite(
        tmp_path / "a.tif",
        stack,
        imagej=True,
        resolution=(1000000.3, 1000000.3),
        resolutionunit="INCH",
    )
    with tifffile.TiffFile(saved(tmp_path / "a.tif", tmp_path / "b.tif")) as file:
        assert file.asarray().shape == (16, 16)
        assert file.pages.first.resolution[0] == pytest.approx(1e6, rel=1e-3)
