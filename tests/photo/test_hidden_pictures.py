"""No picture survives in metadata or under transparency, whatever field holds it."""

import base64
import io
import re
import struct
import zlib
from contextlib import suppress
from dataclasses import replace
from xml.sax.saxutils import escape

import numpy as np
import pytest
from helpers import DATA, RED, disc, ground, painted
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PIL.PngImagePlugin import PngInfo

from blobsmith import Scene
from blobsmith.photo import Metadata, Photo, profiles, read_photo, write_photo
from blobsmith.photo.metadata import xmp

FACE = np.random.default_rng(0).integers(0, 256, (24, 24, 3), np.uint8)
SUFFIXES = ".jpg", ".png", ".tif", ".webp", ".avif", ".heic"


def face(format):
    if format == "bare":
        return FACE.tobytes()
    Image.fromarray(FACE[:12, :12]).save(file := io.BytesIO(), format)
    return file.getvalue()


SPELLINGS = {
    "base64": base64.b64encode,
    "data URL": lambda data: b'{"image": "data:image/x;base64,%b"}' % base64.b64encode(data),
    "wrapped base64": base64.encodebytes,
    "hex": lambda data: data.hex("\n", 36).encode(),
}


def resource(number, value):
    return struct.pack(">4sH2xL", b"8BIM", number, len(value)) + value + bytes(len(value) % 2)


def dataset(record, number, value):
    return struct.pack(">BBBH", 0x1C, record, number, len(value)) + value


def segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def profile_with(value):
    """Its description is moved to the end, and has `value` after it."""
    profile = profiles.profile_from_codes(12, 13)
    at = profile.index(b"desc") + 4
    start, length = struct.unpack_from(">LL", profile, at)
    tag = profile[start : start + length] + value
    whole = profile[:at] + struct.pack(">LL", len(profile), len(tag)) + profile[at + 8 :] + tag
    return len(whole).to_bytes(4) + whole[4:]


def planted(format, picture, text, path):
    """A photo with the picture in every container that `format` has, and one honest field each."""
    exif, value = Image.Exif(), escape(text.decode(), {'"': "&quot;", "\n": "&#xA;"})
    exif.update({Base.Artist: "in EXIF", Base.ImageDescription: text, 0xABCD: picture})
    exif[Base.XPComment] = text.decode().encode("utf-16-le")
    exif[IFD.GPSInfo] = {GPS.GPSAreaInformation: picture}
    exif[IFD.Exif] = {Base.UserComment: b"ASCII\0\0\0" + text, 0xABCE: picture}
    is_bare = picture == face("bare")  # Nothing tells bare pixels from these two's own numbers.
    exif[IFD.Exif] |= {} if is_bare else {Base.MakerNote: b"Maker\0" + picture}
    packet = xmp.packet_of(
        f'xmlns:a="urn:a" a:honest="in XMP" a:attribute="{value}"',
        f"<a:element>{value}</a:element><a:data><![CDATA[{text.decode()}]]></a:data>"
        f'<a:list><rdf:Bag><rdf:li a:inner="{value}"/></rdf:Bag></a:list><!--{text.decode()}-->',
    )
    iptc = dataset(2, 80, b"in IPTC") + dataset(2, 120, text) + dataset(8, 10, picture)
    resources = resource(0x0404, iptc) + resource(4000, picture)
    options = {
        "exif": exif,
        "xmp": packet,
        "icc_profile": None if is_bare else profile_with(picture),
    }
    if format == "PNG":
        options["pnginfo"] = chunks = PngInfo()
        chunks.add_text("plain", text.decode())
        chunks.add_text("packed", text.decode(), zip=True)
        chunks.add_itxt("unicode", text.decode(), zip=True)
        chunks.add_itxt("XML:com.adobe.xmp", packet.decode())
        chunks.add_text("Raw profile type 8bim", f"\n8bim\n{len(resources)}\n{resources.hex()}")
        chunks.add(b"prVt", picture)
    elif format == "JPEG":
        extras = segment(0xED, b"Photoshop 3.0\0" + resources), segment(0xE9, picture)
        options |= {"comment": text, "extra": b"".join(extras)}
    Image.fromarray(ground(64, 64)).save(path, format, **options)
    if format == "JPEG":
        path.write_bytes(path.read_bytes() + picture)


def readings(data, depth=3):
    """The bytes, and all that unpacking and decoding make of them."""
    yield data
    if depth:
        inner = [zlib.decompressobj().decompress(data[at:]) for at in streams(data)]
        text = re.sub(rb"&#xA;|&#10;|[\n\0]", b"", data)
        inner += [bytes.fromhex(run.decode()) for run in re.findall(rb"(?:[0-9a-f]{2}){30,}", text)]
        for run in re.findall(rb"[A-Za-z0-9+/]{60,}", text):
            inner += [base64.b64decode(run[n:][: (len(run) - n) // 4 * 4]) for n in range(4)]
        for one in inner:
            yield from readings(one, depth - 1)


def streams(data):
    for found in re.finditer(rb"\x78[\x01\x5e\x9c\xda]", data):
        with suppress(zlib.error):
            zlib.decompressobj().decompress(data[found.start() :])
            yield found.start()


def copies(picture, path):
    return sum(one.count(picture[-60:-20]) for one in readings(path.read_bytes()))


def assert_none_survives(source_format, picture, text, suffixes, folder):
    planted(source_format, picture, text, source := folder / "in")
    assert copies(picture, source) >= 10
    photo = read_photo(source)
    for suffix in suffixes:
        write_photo(photo, target := folder / f"out{suffix}")
        assert copies(picture, target) == 0
        kept = read_photo(target).metadata
        assert b"in EXIF" in kept.exif
        assert b"in XMP" in kept.xmp
        assert b"in IPTC" in kept.iptc or suffix not in (".jpg", ".png", ".tif")


@pytest.mark.parametrize("source_format", ["JPEG", "PNG"])
def test_a_planted_picture_reaches_no_format(source_format, tmp_path):
    picture = face("JPEG")
    assert_none_survives(source_format, picture, base64.b64encode(picture), SUFFIXES, tmp_path)


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    "format", ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "JPEG2000", "bare"]
)
def test_whatever_its_format_and_spelling(format, spelling, tmp_path):
    picture = face(format)
    assert_none_survives("PNG", picture, SPELLINGS[spelling](picture), [".png"], tmp_path)


def test_nor_does_one_in_a_spelling_that_we_do_not_know(tmp_path):
    text = base64.b85encode(zlib.compress(face("bare")))
    packet = xmp.packet_of('xmlns:a="urn:a"', f"<a:Table>{escape(text.decode())}</a:Table>")
    Image.fromarray(ground()).save(tmp_path / "in.jpg", xmp=packet)
    assert read_photo(tmp_path / "in.jpg").metadata.xmp == b""


@pytest.mark.parametrize("name", ["iptc-preview.jpg", "xmp-page-image.jpg", "base64-text.png"])
def test_the_reported_files_keep_no_jpeg_inside(name, tmp_path):
    def jpegs(path):
        return sum(one.count(b"\xff\xd8\xff") for one in readings(path.read_bytes()))

    write_photo(read_photo(DATA / "files" / name), tmp_path / name)
    assert jpegs(DATA / "files" / name) > jpegs(tmp_path / name) == name.endswith(".jpg")


@pytest.mark.parametrize(
    "text",
    [
        "A long caption, in words. " * 200,
        "東京の夜" * 600,
        '{"nodes":[' + ",".join(f'{{"id":{n},"type":"Sampler"}}' for n in range(200)) + "]}",
        "https://example.org/licence?" + "a1b2c3d4e5f6g7" * 20,
    ],
    ids=["words", "Japanese", "JSON", "address"],
)
def test_long_text_is_no_picture(text, tmp_path):
    (chunks := PngInfo()).add_itxt("Description", text)
    Image.fromarray(ground()).save(tmp_path / "in.png", pnginfo=chunks)
    write_photo(read_photo(tmp_path / "in.png"), tmp_path / "out.png")
    assert Image.open(tmp_path / "out.png").info["Description"] == text


def test_a_maker_note_loses_only_its_preview(tmp_path):
    (exif := Image.Exif())[IFD.Exif] = {Base.MakerNote: b"lens" + face("JPEG") + b"flash"}
    Image.fromarray(ground()).save(tmp_path / "in.jpg", exif=exif)
    write_photo(read_photo(tmp_path / "in.jpg"), tmp_path / "out.jpg")
    kept = Image.open(tmp_path / "out.jpg").getexif().get_ifd(IFD.Exif)[Base.MakerNote]
    assert kept == b"lens" + bytes(len(face("JPEG"))) + b"flash"


def test_a_profile_still_works_without_its_picture(tmp_path):
    Image.fromarray(ground()).save(tmp_path / "in.png", icc_profile=profile_with(face("PNG")))
    photo = read_photo(tmp_path / "in.png")
    clean = replace(photo, metadata=Metadata(profile=profiles.profile_from_codes(12, 13)))
    assert (photo.srgb() == clean.srgb()).all()


def test_a_cutout_hides_no_background(workspace, run):
    assert run("select photo.png --mask mask.png --cutout ball.png")[0] == 0
    cutout = np.asarray(Image.open("ball.png"))
    hidden = cutout[cutout[..., 3] == 0]
    assert len(hidden) > 100
    assert not hidden.any()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_thing_moved_on_transparency_leaves_no_silhouette(dtype):
    ball = disc((120, 160), 40, 60, 14)
    pixels = painted(np.zeros((120, 160, 4), dtype), (ball, (*RED, 255)))
    scene = Scene(Photo(pixels * dtype(np.iinfo(dtype).max // 255)))
    scene.move(scene.select(mask=ball), by=(70.5, 0), shadow="none")
    result = scene.render().pixels
    assert not result[ball].any()
    assert not result[result[..., 3] == 0].any()


@pytest.mark.parametrize(
    "comment",
    [face("PPM"), zlib.compress(face("bare")), face("JPEG").hex(" ").encode()],
    ids=["PPM", "packed", "spaced hex"],
)
def test_a_comment_is_judged_by_its_content(comment, tmp_path):
    Image.fromarray(ground()).save(tmp_path / "in.jpg", comment=comment)
    assert read_photo(tmp_path / "in.jpg").metadata.texts == ()
