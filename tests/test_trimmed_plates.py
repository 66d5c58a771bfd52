"""A second shot that is cut down to what the edits use."""

import numpy as np
import pytest
from helpers import BLUE, GREEN, disc, looks, painted, rectangle
from PIL import Image

from blobsmith import BlobsmithError, Recipe, Scene
from blobsmith.demo import COFFEE
from blobsmith.photo import read_photo
from test_support.handheld import handheld

SHAPE = 200, 300
THING, NEIGHBOUR = disc(SHAPE, 110, 80, 20), disc(SHAPE, 110, 116, 12)
WIRE, PASSER_BY = rectangle(SHAPE, 10, 170, 290, 172), disc(SHAPE, 170, 60, 9)


@pytest.fixture(scope="module")
def truth():
    return read_photo(COFFEE).srgb(300)


def edited(photo, plate, *removed, moved=None):
    scene = Scene(photo)
    for mask in removed:
        scene.remove(scene.select(mask=mask), plate=plate)
    if moved is not None:
        scene.move(scene.select(mask=moved), by=(120, 10), plate=plate)
    return scene


def trimmed(scene, folder):
    scene.recipe().save(folder / "recipe.json")
    return Recipe.load(folder / "recipe.json").edits[0].plate


@pytest.mark.parametrize("part", [np.s_[:], np.s_[:, 105:], np.s_[:, 150:]], ids=str)
def test_it_gives_the_same_pixels_without_the_rest_of_the_shot(truth, tmp_path, part):
    photo, shadow = truth.copy(), disc(SHAPE, 128, 90, 20)
    photo[shadow] //= 2
    photo = painted(photo, (THING | NEIGHBOUR | WIRE, BLUE)) * np.uint16(257)
    shot = handheld(painted(truth, (PASSER_BY, GREEN)), seed=1)[part]
    whole = edited(photo, shot, THING, WIRE, moved=NEIGHBOUR)
    file = trimmed(whole, tmp_path)
    again = edited(photo, file, THING, WIRE, moved=NEIGHBOUR)
    assert np.array_equal(again.render().pixels, whole.render().pixels)

    kept = np.array(Image.open(file))
    assert looks(shot, GREEN).any()
    assert not looks(kept[..., :3], GREEN).any()
    assert kept.any(axis=2).sum() < 0.2 * THING.size


def test_a_larger_selection_is_filled_and_another_photo_is_refused(truth, tmp_path):
    photo = painted(truth, (THING, BLUE))
    file = trimmed(edited(photo, truth, THING), tmp_path)
    result = edited(photo, file, disc(SHAPE, 110, 80, 32)).render()
    assert np.abs(result.pixels[THING] - truth[THING].astype(int)).mean() < 3
    assert "covers only part" in result.notes[0]
    for other in (photo // 10 * 9, np.roll(photo, 5, axis=1), photo[:-1]):
        with pytest.raises(BlobsmithError, match="trimmed for another photo"):
            edited(other, file, THING[: len(other)])


def test_a_recipe_without_its_photo_saves_only_a_plate_that_is_trimmed(truth, tmp_path):
    scene = edited(painted(truth, (THING, BLUE)), truth, THING)
    (far := tmp_path / "a/b").mkdir(parents=True)
    with pytest.raises(BlobsmithError, match="only its photo tells"):
        Recipe(edits=scene.edits).save(far / "recipe.json")
    assert not list(far.iterdir())
    file = trimmed(scene, tmp_path)
    Recipe.load(tmp_path / "recipe.json").save(far / "recipe.json")
    assert (far / "recipe-files" / file.name).read_bytes() == file.read_bytes()
