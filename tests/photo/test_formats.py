import io
import struct
import sys
import zlib
from dataclasses import replace

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from helpers import AWKWARD, differs, ground, needs_public_data, rectangle, sticker
from PIL import Image, ImageOps, IptcImagePlugin, JpegImagePlugin
from PIL.ExifTags import GPS, IFD, Base
from PIL.PngImagePlugin import PngInfo
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from blobsmith import BlobsmithError, Scene
from blobsmith.photo import Metadata, Photo, profiles, read_photo, write_photo

P3 = profiles.profile_from_codes(12, 13)
QUICKLY = {"fill": "patch", "shadow": "keep"}  # These tests are about the files.
COPYRIGHT = "© Renée"
XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF '
    b'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
    b'xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="5"%s/></rdf:RDF></x:xmpmeta>'
)


def edited(source, target):
    scene = Scene.open(source)
    height, width = scene.photo.box.shape
    side = min(height, width, 400) // 4
    scene.move(
        scene.select(mask=rectangle((height, width), 4, 4, side, side)), by=(side, 2), **QUICKLY
    )
    result = scene.render()
    result.save(target)
    return scene.photo, result


def noise(dtype, *channels):
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (70, 90, *channels), dtype)


def opened(path):
    pillow_heif.register_heif_opener()
    image = Image.open(io.BytesIO(path.read_bytes()))
    image.load()
    return image


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_edited_and_saved_upright(orientation, suffix, tmp_path):
    source, target = tmp_path / f"in{suffix}", tmp_path / "out.png"
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    Image.fromarray(ground(60, 90)).save(source, exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(opened(source)))
    _, result = edited(source, target)
    assert Base.Orientation not in opened(target).getexif()
    assert not differs(np.asarray(opened(target)), upright)[~result.changes].any()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".avif", ".heic"])
@pytest.mark.parametrize("source_suffix", [".jpg", ".png"])
def test_metadata_survives_into_every_format(source_suffix, suffix, tmp_path):
    source, target = tmp_path / f"in{source_suffix}", tmp_path / f"out{suffix}"
    exif, text = Image.Exif(), PngInfo()
    exif[Base.Copyright] = COPYRIGHT.encode()
    exif[IFD.Exif] = {Base.LensModel: "50mm"}
    exif[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N"}
    text.add_itxt("XML:com.adobe.xmp", (XMP % b"").decode())
    Image.fromarray(ground()).save(
        source, icc_profile=P3, exif=exif, dpi=(300, 300), xmp=XMP % b"", pnginfo=text
    )
    edited(source, target)

    image = opened(target)
    assert image.info["icc_profile"] == P3
    assert image.info["xmp"] == XMP % b""
    assert COPYRIGHT.encode() in target.read_bytes()
    assert image.getexif().get_ifd(IFD.Exif)[Base.LensModel] == "50mm"
    assert image.getexif().get_ifd(IFD.GPSInfo)[GPS.GPSLatitudeRef] == "N"
    if suffix in (".jpg", ".png", ".tif"):
        assert list(map(float, image.info["dpi"])) == pytest.approx([300, 300], abs=0.01)
    again = read_photo(target).metadata
    assert (again.profile, again.xmp) == (P3, XMP % b"")
    assert COPYRIGHT.encode() in again.exif


def test_iptc_survives_where_it_can_and_says_so_elsewhere(tmp_path, caplog):
    photo = Photo(ground(), Metadata(iptc=b"\x1c\x02\x74\x00\x03abc"))
    for name in ("a.jpg", "a.tif", "a.png"):
        write_photo(photo, tmp_path / name)
        assert read_photo(tmp_path / name).metadata.iptc == photo.metadata.iptc
    assert IptcImagePlugin.getiptcinfo(opened(tmp_path / "a.jpg")) == {(2, 116): b"abc"}
    write_photo(photo, tmp_path / "a.webp")
    assert "no place for IPTC" in caplog.text


def test_png_text_and_gamma_survive(tmp_path):
    extras = PngInfo()
    extras.add_itxt("Author", "商品")
    extras.add(b"gAMA", struct.pack(">L", 50000))
    Image.fromarray(ground()).save(tmp_path / "in.png", pnginfo=extras)
    edited(tmp_path / "in.png", tmp_path / "out.png")
    info = opened(tmp_path / "out.png").info
    assert (info["Author"], info["gamma"]) == ("商品", 0.5)


def test_an_srgb_element_is_converted_into_the_photos_space():
    scene = Scene(Photo(ground(), Metadata(profile=P3)))
    scene.add(sticker((255, 0, 0)), to=(80, 60), harmonize=0)
    # sRGB's red is (0.9175, 0.2003, 0.1386) in Display P3.
    assert scene.render().pixels[60, 80].tolist() == pytest.approx((234, 51, 35), abs=1)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_depth_and_channels_come_back(dtype, channels, suffix, tmp_path):
    pixels, target = noise(dtype, *channels), tmp_path / f"out{suffix}"
    tifffile.imwrite(
        tmp_path / "in.tif",
        pixels,
        photometric="rgb" if channels >= (3,) else "minisblack",
        extrasamples=["unassalpha"] if channels in [(2,), (4,)] else None,
        compression="lzw",
    )
    _, result = edited(tmp_path / "in.tif", target)
    if suffix == ".tif":
        saved = tifffile.imread(target)
    else:
        order = {(): ..., (2,): (..., [0, 3]), (3,): (..., [2, 1, 0]), (4,): (..., [2, 1, 0, 3])}
        saved = cv2.imread(str(target), cv2.IMREAD_UNCHANGED)[order[channels]]
    assert saved.dtype == dtype
    assert (saved == result.pixels).all()
    assert not differs(saved, pixels)[~result.changes].any()
    assert (read_photo(target).pixels == saved).all()


def test_planar_big_endian_and_premultiplied_tiffs(tmp_path):
    pixels, path = noise(np.uint16, 3), tmp_path / "a.tif"
    planar = np.moveaxis(pixels, -1, 0)
    tifffile.imwrite(path, planar, photometric="rgb", planarconfig="separate", byteorder=">")
    assert (read_photo(path).pixels == pixels).all()
    half_red = np.full((8, 8, 4), (100, 0, 0, 100), np.uint8)
    tifffile.imwrite(path, half_red, photometric="rgb", extrasamples=["assocalpha"])
    assert tuple(read_photo(path).pixels[0, 0]) == (255, 0, 0, 100)


@pytest.mark.parametrize("suffix", [".avif", ".heic"])
@pytest.mark.parametrize("bits", [10, 12])
def test_deep_avif_and_heic_stay_deep(bits, suffix, tmp_path):
    ramp = np.linspace(20000, 22000, 256)[None, :, None].repeat(64, axis=0) * (1, 0.5, 2)
    photo = Photo(ramp.astype(np.uint16), Metadata(bits=bits, profile=P3))
    write_photo(photo, tmp_path / f"a{suffix}")
    back = read_photo(tmp_path / f"a{suffix}")
    assert (back.metadata.bits, back.metadata.profile) == (bits, P3)
    assert np.abs(back.pixels - ramp).mean() < 128


def cmyk_profile():
    """A press on which every ink is grey: a lookup table from the inks to Lab."""
    ramp = bytes(range(256))
    corners = b"".join(bytes([255 - 60 * inks.bit_count(), 128, 128]) for inks in range(16))
    identity = struct.pack(">9l", *(65536 * np.eye(3, dtype=int).ravel()))
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + identity + 4 * ramp + corners + 3 * ramp
    header = struct.pack(">L4xL12s12x4s", 144 + len(table), 0x02100000, b"prtrCMYKLab ", b"acsp")
    return header.ljust(128, b"\0") + struct.pack(">L4sLL", 1, b"A2B0", 144, len(table)) + table


def test_cmyk_goes_through_its_profile(tmp_path, caplog):
    Image.new("CMYK", (40, 40), (255, 0, 0, 0)).save(
        tmp_path / "in.jpg", icc_profile=cmyk_profile()
    )
    edited(tmp_path / "in.jpg", tmp_path / "out.jpg")
    image = opened(tmp_path / "out.jpg")
    assert image.getpixel((30, 30)) == pytest.approx((189, 189, 189), abs=2)  # L* = 76.5
    assert "icc_profile" not in image.info
    assert "through the photo's profile" in caplog.text


@pytest.mark.parametrize("byteorder", "<>")
def test_bigtiff(byteorder, tmp_path):
    pixels = noise(np.uint16, 3)
    tifffile.imwrite(tmp_path / "a.tif", pixels, bigtiff=True, byteorder=byteorder, software="ours")
    photo = read_photo(tmp_path / "a.tif")
    assert (photo.pixels == pixels).all()
    assert b"ours" in photo.metadata.exif


def test_inverted_grey_and_undeclared_alpha_in_tiffs(tmp_path):
    grey, rgba, path = noise(np.uint16), noise(np.uint16, 4), tmp_path / "a.tif"
    tifffile.imwrite(path, grey, photometric="miniswhite")
    assert (read_photo(path).pixels == 65535 - grey).all()
    cv2.imwrite(str(path), rgba[..., [2, 1, 0, 3]])
    assert (read_photo(path).pixels == rgba).all()


def test_a_pngs_colour_codes_count(tmp_path):
    def read_with(codes):
        extras = PngInfo()
        extras.add(b"cICP", bytes(codes))
        Image.fromarray(ground()).save(tmp_path / "a.png", pnginfo=extras)
        return read_photo(tmp_path / "a.png")

    assert read_with([12, 13, 0, 1]).metadata.profile[128:] == P3[128:]
    with pytest.raises(BlobsmithError, match="PQ HDR"):
        read_with([9, 16, 0, 1])


def test_palette_transparency_becomes_alpha(tmp_path):
    image = Image.fromarray(rectangle((40, 40), 20, 0, 40, 40).astype(np.uint8)).convert("P")
    image.putpalette([9, 9, 9, 200, 0, 0])
    image.save(tmp_path / "in.png", transparency=0)
    edited(tmp_path / "in.png", tmp_path / "out.png")
    assert np.asarray(opened(tmp_path / "out.png"))[30, [5, 30]].tolist() == [
        [9, 9, 9, 0],
        [200, 0, 0, 255],
    ]


def test_jpeg_keeps_its_tables_and_subsampling(tmp_path):
    Image.fromarray(ground()).save(tmp_path / "in.jpg", quality=61, subsampling=1)
    edited(tmp_path / "in.jpg", tmp_path / "out.jpg")
    before, after = opened(tmp_path / "in.jpg"), opened(tmp_path / "out.jpg")
    assert after.quantization == before.quantization
    assert JpegImagePlugin.get_sampling(after) == 1


def test_webp_is_lossless_unless_it_was_lossy(tmp_path):
    for lossless, chunk in [(True, b"VP8L"), (False, b"VP8 ")]:
        source, target = tmp_path / "in.webp", tmp_path / f"{lossless}.webp"
        Image.fromarray(ground()).save(source, lossless=lossless)
        edited(source, target)
        assert target.read_bytes()[12:16] == chunk


def test_what_a_format_cannot_hold_is_said(tmp_path, caplog):
    write_photo(Photo(np.zeros((8, 8, 4), np.uint16)), tmp_path / "a.jpg")
    assert "8 bits, not 16" in caplog.text
    assert "no transparency" in caplog.text
    assert opened(tmp_path / "a.jpg").getpixel((0, 0)) == (255, 255, 255)


def test_tags_that_point_to_a_missing_gain_map_are_dropped(tmp_path):
    stale = b' xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"'
    Image.fromarray(ground(60, 90)).save(tmp_path / "in.jpg", xmp=XMP % stale)
    edited(tmp_path / "in.jpg", tmp_path / "out.jpg")
    packet = opened(tmp_path / "out.jpg").info["xmp"]
    assert b'xmp:Rating="5"' in packet
    assert b"hdrgm" not in packet


@pytest.mark.parametrize("side", [14200, 60000])
def test_a_photo_over_the_limit_is_refused_from_its_header(side, tmp_path):
    header = b"IHDR" + struct.pack(">LLBBBBB", side, side, 8, 2, 0, 0, 0)
    chunks = struct.pack(">L", 13) + header + struct.pack(">L", zlib.crc32(header))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks + b"\0\0\0\1IDAT")
    with pytest.raises(BlobsmithError, match="200 megapixels"):
        read_photo(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".avif", ".heic", ".gif"])
@pytest.mark.parametrize("share", [0.01, 0.6])
def test_a_truncated_file_is_refused(share, suffix, tmp_path):
    path = tmp_path / f"a{suffix}"
    write_photo(Photo(noise(np.uint8, 3)), path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(BlobsmithError, match="damaged or truncated"):
        read_photo(path)


def test_a_float_tiff_is_refused_with_the_remedy(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((8, 8), np.float32))
    with pytest.raises(BlobsmithError, match="export it at 16 bits"):
        read_photo(tmp_path / "a.tif")


def test_a_missing_heic_decoder_names_the_extra(tmp_path, monkeypatch):
    write_photo(Photo(ground()), tmp_path / "a.heic")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(BlobsmithError, match=r"\[heic\]"):
        read_photo(tmp_path / "a.heic")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    path = tmp_path / "a.png"
    path.write_bytes(b"old")
    monkeypatch.setattr("os.fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_photo(Photo(ground()), path, overwrite=True)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


@needs_public_data
class TestRealFiles:
    @pytest.mark.parametrize("path", sorted(AWKWARD.rglob("*.*")), ids=lambda path: path.name)
    def test_every_awkward_file_can_be_edited(self, path, tmp_path):
        original, result = edited(path, tmp_path / "out.tif")
        saved = read_photo(tmp_path / "out.tif")
        assert (saved.pixels.shape, saved.pixels.dtype) == (
            original.pixels.shape,
            original.pixels.dtype,
        )
        assert not differs(saved.pixels, original.pixels)[~result.changes].any()
        assert saved.metadata.profile == original.metadata.profile
        corner = replace(original, pixels=original.pixels[:64, :64])
        write_photo(corner, tmp_path / path.name)
        assert read_photo(tmp_path / path.name).metadata.format == original.metadata.format

    def test_the_eight_orientations_agree(self):
        first, *others = (read_photo(path).srgb(90) for path in sorted(AWKWARD.glob("exif/*")))
        assert len(others) == 7
        assert all(np.abs(other.astype(int) - first).mean() < 2 for other in others)

    def test_cmyk_without_a_profile_is_converted_with_a_warning(self, caplog):
        red, green, _ = read_photo(AWKWARD / "cmyk.jpg").pixels.mean(axis=(0, 1))
        assert red > green  # The flowers are pink.
        assert "colours are approximate" in caplog.text

    def test_an_animation_says_that_one_frame_is_used(self, caplog):
        read_photo(AWKWARD / "animated.gif")
        assert "42 frames" in caplog.text

    def test_exif_tags_keep_their_types(self, tmp_path):
        def types(path):
            exif = opened(path).info["exif"][6:]
            tags = ImageFileDirectory_v2(exif[:8])
            stream = io.BytesIO(exif)
            stream.seek(opened(path).getexif()[IFD.Exif])
            tags.load(stream)
            sizes = (Base.ExifImageWidth, Base.ExifImageHeight)  # Either width of integer will do.
            return {tag: kind for tag, kind in tags.tagtype.items() if tag not in sizes}

        edited(AWKWARD / "iphone_mpo.jpg", tmp_path / "out.jpg")
        assert types(tmp_path / "out.jpg") == types(AWKWARD / "iphone_mpo.jpg")

    def test_a_phone_heic_is_upright(self):
        assert read_photo(AWKWARD / "iphone.heic").box.shape == (4032, 3024)

    def test_no_second_picture_shows_the_original(self, tmp_path, details):
        assert (AWKWARD / "adobe_rgb.jpg").read_bytes().count(b"\xff\xd8\xff") == 3
        edited(AWKWARD / "adobe_rgb.jpg", tmp_path / "out.jpg")
        assert (tmp_path / "out.jpg").read_bytes().count(b"\xff\xd8\xff") == 1
        assert "would still show the original" in details.text
