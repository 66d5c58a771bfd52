"""Going behind nearer things, and having been hidden by them."""

import pytest
from helpers import AS_IT_IS, differs, rectangle

SHAPE = (256, 256)
DOG, POST = rectangle(SHAPE, 20, 150, 80, 190), rectangle(SHAPE, 160, 80, 180, 210)


@pytest.mark.parametrize(
    ("place", "is_hidden"),
    [
        ({"foot": (170, 190), "scale": 1}, True),
        ({"foot": (170, 230), "scale": 1}, False),
        ({"foot": (170, 190), "scale": 1, "behind_nearer": False}, False),
        ({"by": (120, 0)}, False),
        ({"by": (120, 0), "behind_nearer": True}, True),
    ],
)
def test_a_thing_goes_behind_one_that_stands_nearer(stage, place, is_hidden):
    scene = stage(("dog", DOG), ("person", POST))
    scene.move(scene.select(mask=DOG), **place, **AS_IT_IS)
    changed = differs(scene.render().pixels, scene.photo.pixels)
    assert changed[:, 145].any()
    assert changed[:, 163:177].any() != is_hidden


def test_a_thing_stands_on_a_bench_and_not_behind_it(stage):
    scene = stage(("dog", DOG), ("bench", rectangle(SHAPE, 120, 170, 240, 230)))
    scene.move(scene.select(mask=DOG), foot=(180, 185), scale=1, **AS_IT_IS)
    assert differs(scene.render().pixels, scene.photo.pixels)[180, 180]


@pytest.mark.parametrize(("x", "is_bitten"), [(45, True), (80, False)])
def test_a_bite_that_a_neighbour_took_is_noted(stage, x, is_bitten):
    post = rectangle(SHAPE, x, 170, x + 15, 240)
    scene = stage(("dog", DOG), ("person", post))
    dog = scene.select(at=(30, 160), attached="none")
    scene.move(dog, by=(120, 0), front_at=[(x + 7, 220)], **AS_IT_IS)
    assert ("a nearer person hid some" in " ".join(scene.render().notes)) == is_bitten
