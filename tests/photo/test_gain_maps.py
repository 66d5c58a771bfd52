"""An HDR photo stays one. libultrahdr makes the sources, and reads the results."""

import io
from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
from helpers import AWKWARD, SHARED, differs, disc, needs_public_data, rectangle
from PIL import Image

from blobsmith import Scene
from blobsmith.photo import read_photo, write_photo

SHAPE = 256, 384
LAMP = disc(SHAPE, 100, 120, 20)


@pytest.fixture
def source(tmp_path):
    """A lamp, and a window that is as bright, on a dim wall."""
    light = np.where(LAMP | rectangle(SHAPE, 150, 20, 200, 70), 4.0, 0.2)
    hdr = np.dstack([light] * 3 + [np.ones(SHAPE)]).astype(np.float16)
    (tmp_path / "in.jpg").write_bytes(imagecodecs.ultrahdr_encode(hdr, 95))
    return tmp_path / "in.jpg"


def light_of(path):
    return imagecodecs.ultrahdr_decode(path.read_bytes())[..., :3].astype(float).mean(axis=2)


def gains_of(path):
    data = path.read_bytes()
    return np.asarray(Image.open(io.BytesIO(data[data.rindex(b"\xff\xd8\xff") :])))


@pytest.mark.parametrize("metadata", ["keep", "none"])
def test_a_moved_lamp_shines_in_its_new_place_only(metadata, source, tmp_path):
    scene = Scene.open(source)
    scene.move(scene.select(mask=LAMP), by=(120, 40), shadow="none", harmonize=0)
    scene.render().save(tmp_path / "out.jpg", metadata=metadata)
    before, after = light_of(source), light_of(tmp_path / "out.jpg")
    assert after[LAMP] == pytest.approx(before[200, 50], rel=0.15)
    assert after[disc(SHAPE, 220, 160, 15)] == pytest.approx(before[120, 100], rel=0.15)
    assert before[120, 100] > 2
    assert (after[:, 280:] == before[:, 280:]).all()


def test_another_format_says_that_it_has_no_place_for_it(source, tmp_path):
    assert any(
        "HDR gain map" in one for one in Scene.open(source).render().save(tmp_path / "a.png")
    )


@needs_public_data
@pytest.mark.parametrize(
    "path",
    [SHARED / "data/photos/car_park.jpg", AWKWARD / "iphone_mpo.jpg", AWKWARD / "display_p3.jpg"],
    ids=lambda path: path.name,
)
def test_a_phones_map_changes_only_near_the_edit(path, exiftool, tmp_path):
    photo = read_photo(path)
    pixels, (height, width) = photo.pixels.copy(), photo.box.shape
    pixels[height * 8 // 10 : height * 9 // 10, : width // 10] = 0
    write_photo(replace(photo, pixels=pixels), target := tmp_path / "out.jpg")
    changed = differs(gains_of(path), gains_of(target))
    assert changed.any()
    assert not changed[: len(changed) * 7 // 10].any()
    [tags], data = exiftool.read_tags(target), target.read_bytes()
    start, length = (int(tags[f"MPImage2:MPImage{one}"]) for one in ("Start", "Length"))
    assert (start, start + length) == (data.rindex(b"\xff\xd8\xff"), len(data))
    if path.name == "car_park.jpg":
        assert (light_of(target)[:2000] == light_of(path)[:2000]).all()


def test_the_map_is_redrawn_where_the_edit_left_the_pixels_alike(source, tmp_path):
    """As where a sky is burnt out."""
    photo = read_photo(source)
    Image.new("RGB", SHAPE[::-1], "white").save(white := io.BytesIO(), "JPEG")
    metadata = replace(photo.metadata, source=white.getvalue())
    scene = Scene(replace(photo, pixels=np.full_like(photo.pixels, 255), metadata=metadata))
    scene.remove(scene.select(rect=(70, 90, 130, 150)), fill="patch")
    gains = read_photo(source).metadata.gain_map
    scene.render().save(tmp_path / "out.jpg")
    before, after = np.asarray(Image.open(io.BytesIO(gains))), gains_of(tmp_path / "out.jpg")
    assert np.ptp(after[110:130, 60:140]) < np.ptp(before[110:130, 60:140]) / 4
