"""A photo's pixels go as soon as its scene does, without waiting for the collector."""

import gc
import weakref

import pytest
from helpers import BLUE, disc, rectangle, sticker

from blobsmith import BlobsmithError


@pytest.fixture(autouse=True)
def no_collector():
    gc.disable()
    yield
    gc.enable()


def remove(scene):
    scene.remove(scene.select(find="cup"))


def move(scene):
    scene.move(scene.select(at=(60, 150)), foot=(170, 170), shadow="cast", light=(20, 40))


def replace(scene):
    scene.replace(scene.select(box=(40, 130, 80, 170)), sticker(BLUE))


def refused(scene):
    with pytest.raises(BlobsmithError):
        scene.select(find="horse")
    scene.remove(scene.select(spot=(20, 20, 4)), protect=rectangle((256, 256), 0, 40, 30, 60))


@pytest.mark.parametrize("edit", [remove, move, replace, refused])
def test_no_cycle_keeps_a_scenes_pixels(stage, offline, edit):
    shape = 256, 256
    scene = stage(("cup", disc(shape, 60, 150, 16)), ("dog", rectangle(shape, 175, 160, 220, 200)))
    edit(scene)
    result = scene.render()
    held = [weakref.ref(pixels) for pixels in (scene.photo.pixels, result.photo.pixels)]
    del scene, result
    assert [one() is None for one in held] == [True, True]
