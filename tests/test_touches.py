"""The user's own adjustments to an element and its shadow."""

import cv2
import numpy as np
import pytest
from helpers import AS_IT_IS, RED, differs, painted, rectangle, sticker

from blobsmith import BlobsmithError, Scene
from blobsmith.edits.recipe import Recipe
from blobsmith.studio.controls import describe_engines
from blobsmith.studio.elements import work_of

PAPER = np.full((160, 200, 3), 200, np.uint8)


def added(element, **settings):
    scene = Scene(PAPER)
    scene.add(element, to=(79.5, 79.5), **AS_IT_IS | settings)
    return scene.render().pixels.astype(float)


def bands(*tones):
    element = sticker(RED, 40, 40)
    element[4:-4, 4:-4, :3] = np.repeat(tones, 40 // len(tones))[:, None]
    return element


def light_taken(**settings):
    taken = 1 - added(sticker(RED, 40, 40), shadow="contact", **settings)[..., 1] / 200
    return taken[100:]


def test_tint_is_in_stops_against_green():
    red, green, blue = (added(bands(120), tint=1)[80, 80] / 120) ** 2.2
    assert (red / green, blue / green) == pytest.approx((2, 2), rel=0.03)
    assert 0.21 * red + 0.72 * green + 0.07 * blue == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("stops", [-1, 1])
def test_contrast_turns_about_the_mean_and_keeps_black_and_white(stops):
    tones = added(bands(0, 120, 135, 255), contrast=stops)[80, 65:100:10, 0]
    assert (tones[0], tones[3]) == (0, 255)
    assert tones[2] - tones[1] == pytest.approx(15 * 2**stops, abs=2)
    assert added(bands(40, 60), contrast=stops)[80, 60:100].mean() == pytest.approx(50, abs=2)


def test_sharpening_steepens_its_edges_and_gives_its_outline_no_halo():
    plain, sharp = (added(bands(80, 140), sharpen=amount) for amount in (0, 1))
    assert sharp[80, 80, 0] - sharp[80, 79, 0] > 90
    assert not np.delete(differs(plain, sharp), np.s_[75:85], axis=1).any()


def test_below_zero_it_is_a_gaussian_blur():
    expected = cv2.GaussianBlur(added(bands(80, 140)), (0, 0), 3)
    assert np.abs(added(bands(80, 140), sharpen=-3) - expected).max() <= 1.5


def test_opacity_is_the_share_of_the_light_that_the_shadow_takes():
    assert light_taken().max() > 0.3
    assert light_taken(shadow_opacity=0.4) == pytest.approx(0.4 * light_taken(), abs=0.015)
    assert not light_taken(shadow_opacity=0).any()


def test_softness_spreads_the_shadow():
    hard, soft = light_taken(), light_taken(shadow_softness=8)
    assert np.abs(np.diff(soft, axis=0)).max() < 0.4 * np.abs(np.diff(hard, axis=0)).max()
    assert (soft > 0.02).sum() > 1.2 * (hard > 0.02).sum()


def test_a_thing_that_stays_can_have_its_own_shadow_lightened():
    post, shade = rectangle((160, 200), 40, 40, 60, 120), rectangle((160, 200), 60, 96, 150, 120)
    scene = Scene(painted(PAPER, (shade, 120), (post, RED)))
    scene.move(scene.select(mask=post), shadow_opacity=0.5, shadow_mask=shade, fill="patch")
    assert scene.render().pixels[108, 100] == pytest.approx([160] * 3, abs=6)


@pytest.mark.parametrize("name", ["shadow_opacity", "shadow_softness"])
def test_without_a_new_shadow_they_are_refused_or_noted(name):
    with pytest.raises(BlobsmithError, match=f"{name} can't act"):
        added(bands(90), **{name: 0.5})
    scene = Scene(np.full((160, 200, 3), (90, 150, 240), np.uint8))
    scene.add(bands(90), to=(80, 30), **{name: 0.5})
    assert "no shadow" in " ".join(scene.render().notes)


@pytest.mark.parametrize("flag", ["--sharpen", "--shadow-opacity", "--shadow-softness"])
def test_an_engine_that_redraws_refuses_them(run, workspace, flag):
    line = f"move photo.png --mask mask.png --by 9,9 --engine blobctrl {flag} 0.5 -o out.png"
    status, [message] = run(line)
    assert (status, f"{flag} can't act" in message) == (1, True)


def test_the_studio_has_a_slider_for_each_and_its_elements_keep_them():
    touches = {"tint": 1, "contrast": 1, "sharpen": 1, "shadow_opacity": 0.5, "shadow_softness": 3}
    controls = {one.name: one for one in describe_engines()[0].options}
    assert {controls[name].kind for name in touches} == {"slider"}
    assert controls["shadow_opacity"].idle_with == ["keep", "none"]
    edit = {"op": "move", "select": {"rect": [0, 0, 9, 9]}, "by": [5, 5]} | touches
    [element], _ = work_of(Recipe.model_validate({"format": 3, "edits": [edit]}).edits, seed=0)
    assert touches.items() <= next(element.edits()).items()
