"""A file that is saved in its own format comes back with only the edit changed."""

import io
import re
import struct
from dataclasses import replace

import cv2
import jpeglib
import numpy as np
import pillow_heif
import pytest
import tifffile
from helpers import AWKWARD, RED, differs, needs_public_data, painted, rectangle
from PIL import Image, ImageOps
from PIL.ExifTags import Base
from PIL.PngImagePlugin import PngInfo

from blobsmith import BlobsmithError
from blobsmith.demo import WREN
from blobsmith.photo import read_photo, write_photo
from blobsmith.photo.metadata import xmp

PICTURE = np.array(Image.open(WREN))[150:353, 400:701]  # Its sides are no multiples of 8.
REGIONS = xmp.packet_of(
    '''xmlns:a="http://ns.adobe.com/xmp/sType/Area#"
    xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/"
    xmlns:r="http://ns.microsoft.com/photo/1.2/t/Region#"''',
    """<m:RegionList><rdf:Bag><rdf:li rdf:parseType="Resource">
    <m:Area a:x="0.2" a:y="0.3"><a:w>0.1</a:w><a:h>0.4</a:h></m:Area>
    </rdf:li></rdf:Bag></m:RegionList>
    <r:Regions><rdf:Bag><rdf:li rdf:parseType="Resource">
    <r:Rectangle>0.15, 0.1, 0.1, 0.4</r:Rectangle></rdf:li></rdf:Bag></r:Regions>""",
)


def marked(source, target, corner=(21, 13), colour=RED):
    """Paints a square on the upright photo. Returns the photo before, and the square."""
    photo = read_photo(source)
    square = rectangle(photo.pixels.shape, *corner, corner[0] + 40, corner[1] + 40)
    paint = (*colour, 255)[: photo.channels]
    edited = replace(photo, pixels=painted(photo.pixels, (square, paint)))
    write_photo(edited, target, overwrite=True)
    return photo, square


def assert_only_the_square_changed(source, target):
    before, square = marked(source, target)
    after = read_photo(target).pixels
    far = cv2.dilate(square.view(np.uint8), np.ones((37, 37), np.uint8)) == 0
    assert not differs(after, before.pixels)[far].any()
    assert (
        np.abs(np.atleast_3d(after)[25:41, 33:49].mean(axis=(0, 1)) - RED[: before.channels]).max()
        < 6
    )


def turned(orientation):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    return exif


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        *(("RGB", {"subsampling": one}) for one in range(3)),
        *(("RGB", {"exif": turned(one)}) for one in range(2, 9)),
        ("RGB", {"progressive": True, "dpi": (300, 200)}),
        ("RGB", {"keep_rgb": True}),
        ("RGB", {"restart_marker_rows": 1, "quality": 100}),
        ("L", {}),
        ("L", {"progressive": True}),
    ],
)
def test_a_jpegs_far_blocks_never_change(mode, options, tmp_path):
    source, target = tmp_path / "in.jpg", tmp_path / "out.jpg"
    Image.fromarray(PICTURE).convert(mode).save(source, **options)
    assert_only_the_square_changed(source, target)
    before, after = Image.open(source), Image.open(target)
    for read in (
        lambda image: (image.mode, image.size, image.quantization, image.layer),
        lambda image: image.info.get("dpi"),
        lambda image: image.getexif().get(Base.Orientation),
    ):
        assert read(after) == read(before)


def test_ten_edits_in_a_corner_leave_the_other_coefficients(tmp_path):
    Image.fromarray(PICTURE).save(file := tmp_path / "a.jpg", quality=70)
    before = jpeglib.read_dct(str(file))
    for turn in range(10):
        marked(file, file, (turn, turn), (25 * turn, 99, 0))
    after = jpeglib.read_dct(str(file))
    assert (after.Y[:7, :7] != before.Y[:7, :7]).any()
    assert (after.Y[7:] == before.Y[7:]).all()
    assert (after.Cb[:, 4:] == before.Cb[:, 4:]).all()


@needs_public_data
@pytest.mark.parametrize(
    "path", sorted({*AWKWARD.rglob("*.jpg")} - {AWKWARD / "cmyk.jpg"}), ids=lambda path: path.name
)
def test_real_jpegs_likewise(path, tmp_path):
    before, square = marked(path, tmp_path / "out.jpg")
    changed = differs(read_photo(tmp_path / "out.jpg").pixels, before.pixels)
    assert changed[square].any()
    assert changed.sum() < 76 * 76


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_no_more(progressive, tmp_path):
    Image.fromarray(PICTURE).save(file := tmp_path / "a.jpg", progressive=progressive)
    whole, data = read_photo(file).pixels, file.read_bytes()
    file.write_bytes(data[:-2])
    assert (read_photo(file).pixels == whole).all()
    assert_only_the_square_changed(file, tmp_path / "out.jpg")
    file.write_bytes(data[:-300])
    with pytest.raises(BlobsmithError, match="truncated"):
        read_photo(file)


@pytest.mark.parametrize("suffix", [".webp", ".avif", ".heic"])
@pytest.mark.parametrize("quality", [45, 75])
def test_a_lossy_file_keeps_its_size_and_its_look(suffix, quality, tmp_path):
    pillow_heif.register_heif_opener()
    source, target = tmp_path / f"in{suffix}", tmp_path / f"out{suffix}"
    Image.fromarray(PICTURE).save(source, quality=quality)
    before, square = marked(source, target)
    assert 0.8 < target.stat().st_size / source.stat().st_size <= 1.3
    assert cv2.PSNR(read_photo(target).pixels[~square], before.pixels[~square]) > 36


@pytest.mark.parametrize("suffix", [".tif", ".gif", ".webp", ".png"])
def test_saving_over_a_file_of_several_frames_is_refused(suffix, tmp_path, details):
    first, second = (Image.fromarray(one) for one in (PICTURE, PICTURE[::-1]))
    first.save(file := tmp_path / f"a{suffix}", save_all=True, append_images=[second])
    data = file.read_bytes()
    with pytest.raises(BlobsmithError, match="2 frames, and saving over it would lose"):
        marked(file, file)
    assert file.read_bytes() == data
    marked(file, tmp_path / f"b{suffix}")
    assert "thumbnail" not in details.text


def test_saving_over_a_stereo_pair_is_refused(tmp_path):
    left, file = Image.fromarray(PICTURE), tmp_path / "a.jpg"
    left.save(file, "MPO", save_all=True, append_images=[left])
    entry = Image.open(file).mpinfo[0xB002][1]
    place = struct.pack("<LL", entry["Size"], entry["DataOffset"])
    disparity = struct.pack("<L", 0x020002)
    file.write_bytes(file.read_bytes().replace(bytes(4) + place, disparity + place))
    with pytest.raises(BlobsmithError, match="2 frames"):
        marked(file, file)


def test_a_tiffs_reduced_copy_is_a_thumbnail_and_no_page(tmp_path, details):
    with tifffile.TiffWriter(file := tmp_path / "a.tif") as writer:
        writer.write(PICTURE)
        writer.write(PICTURE[::8, ::8], subfiletype=1)
    marked(file, file)
    assert "thumbnail" in details.text


@pytest.mark.parametrize("kind", ["8bim", "iptc"])
def test_a_pngs_raw_profile_keeps_no_preview(kind, tmp_path, details):
    Image.fromarray(PICTURE[::4, ::4]).save(preview := io.BytesIO(), "JPEG")
    extras = PngInfo()
    for name, block in {kind: preview.getvalue(), "xmp": REGIONS, "other": b"kept"}.items():
        extras.add_text(
            f"Raw profile type {name}", f"\n{name}\n{len(block)}\n{block.hex()}\n", zip=True
        )
    Image.fromarray(PICTURE).save(tmp_path / "in.png", pnginfo=extras)
    marked(tmp_path / "in.png", tmp_path / "out.png")
    info = Image.open(tmp_path / "out.png").info
    assert [key for key in info if key.startswith("Raw")] == ["Raw profile type other"]
    assert info["xmp"] == REGIONS
    assert f"the original: Raw profile type {kind}" in details.text


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_face_regions_still_point_at_the_face(orientation, suffix, tmp_path):
    face = rectangle((100, 200), 30, 10, 50, 50)
    Image.fromarray(face * np.uint8(255)).save(
        tmp_path / "in.jpg", exif=turned(orientation), xmp=REGIONS
    )
    write_photo(read_photo(tmp_path / "in.jpg"), tmp_path / f"out{suffix}")
    image = Image.open(tmp_path / f"out{suffix}")
    places = np.argwhere(np.asarray(image) > 127)[:, ::-1]
    corner, sides = places.min(axis=0) / image.size, (np.ptp(places, axis=0) + 1) / image.size
    numbers = re.findall(r"0\.\d+", image.info["xmp"].decode().partition("<m:Area")[2])
    assert [*map(float, numbers)] == pytest.approx([*corner + sides / 2, *sides, *corner, *sides])
    upright = ImageOps.exif_transpose(Image.open(tmp_path / "in.jpg"))
    assert (np.asarray(ImageOps.exif_transpose(image)) == np.asarray(upright)).all()


def test_a_heics_face_regions_turn_with_it(tmp_path):
    heic = pillow_heif.from_pillow(Image.fromarray(PICTURE))
    heic.save(tmp_path / "in.heic", exif=turned(6).tobytes(), xmp=REGIONS)
    photo = read_photo(tmp_path / "in.heic")
    assert photo.box.shape == PICTURE.shape[1::-1]
    write_photo(photo, tmp_path / "out.png")
    assert b'a:x="0.700000" a:y="0.200000"' in Image.open(tmp_path / "out.png").info["xmp"]


def test_a_clipping_path_that_is_dropped_gets_a_note(tmp_path, caplog):
    body = b"Photoshop 3.0\08BIM" + (2000).to_bytes(2) + bytes(2) + (26).to_bytes(4) + bytes(26)
    segment = b"\xff\xed" + (len(body) + 2).to_bytes(2) + body
    Image.fromarray(PICTURE).save(tmp_path / "in.jpg", extra=segment)
    marked(tmp_path / "in.jpg", tmp_path / "out.jpg")
    assert "Photoshop paths" in caplog.text


def test_a_clip_and_credentials_that_are_dropped_get_a_note(tmp_path, caplog):
    box = b"JP\0\0\0\0\0\1\0\0\0\x20jumb\0\0\0\x18jumdc2pa"
    segment = b"\xff\xeb" + (len(box) + 2).to_bytes(2) + box
    Image.fromarray(PICTURE).save(file := tmp_path / "in.jpg", extra=segment)
    file.write_bytes(file.read_bytes() + b"\0\0\0\x18ftypmp42 a clip")
    marked(file, tmp_path / "out.jpg")
    assert not re.search(b"ftyp|c2pa", (tmp_path / "out.jpg").read_bytes())
    assert "video" in caplog.text
    assert "content credentials" in caplog.text


@pytest.mark.parametrize(
    "start", [b"II*\0\x10\0\0\0CR\2\0", b"\0\0\0\x18ftypcrx ", b"FUJIFILMCCD-RAW"]
)
def test_a_raw_file_is_called_one(start, tmp_path):
    (tmp_path / "a").write_bytes(start + bytes(99))
    with pytest.raises(BlobsmithError, match="camera raw file; develop it"):
        read_photo(tmp_path / "a")


def test_a_result_is_as_private_as_its_photo(tmp_path):
    Image.fromarray(PICTURE).save(source := tmp_path / "in.png")
    source.chmod(0o600)
    marked(source, tmp_path / "out.png")
    assert (tmp_path / "out.png").stat().st_mode & 0o077 == 0
