"""Layered files, as other readers see them, stack up to the flat result and give nothing away."""

import gc
import io
import os
import pickle
import shutil
import subprocess
import weakref
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import imagecodecs
import numpy as np
import pytest
from helpers import (
    BLUE,
    COMPACT,
    GREEN,
    RED,
    disc,
    ground,
    lacking,
    looks,
    painted,
    rectangle,
    sticker,
)
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from psd_tools import PSDImage
from psd_tools.constants import BlendMode, Resource

from blobsmith import BlobCtrl, BlobsmithError, Recipe, Scene
from blobsmith.arrays import to_unit
from blobsmith.photo import Metadata, Photo, profiles
from blobsmith.rendering import photoshop

pytestmark = pytest.mark.usefixtures("offline")

SHAPE = 120, 160
BALL, PIMPLE, CAT = disc(SHAPE, 30, 30, 12), disc(SHAPE, 135, 20, 4), disc(SHAPE, 30, 85, 13)
PHOTO = painted(ground(), (BALL, RED), (PIMPLE, RED), (CAT, GREEN))
SHADED = {"shadow": "cast", "light": (30, 35)}
EDITS = [
    {"op": "remove", "id": "Alice", "select": {"mask": BALL}, "fill": "patch"},
    {
        "op": "move",
        "id": "猫 <b>",
        "select": {"mask": CAT},
        "by": (55, -10),
        "rotate": 9,
        "fill": "patch",
    }
    | SHADED,
    {"op": "add", "element": sticker(BLUE), "to": (102, 80), "rotate": 20} | SHADED,
    {"op": "heal", "select": {"spot": (135, 20, 9)}, "source": (-25, 0)},
]
NAMES = ["Background", "猫 <b> shadow", "猫 <b>", "Element 2 shadow", "Element 2", "Retouches"]


@dataclass
class Layer:
    name: str
    planes: np.ndarray  # Colours and alpha, over the whole canvas.
    multiplies: bool

    @classmethod
    def placed(cls, name, planes, x, y, shape, multiplies):
        if planes.shape[2] in (1, 3):
            planes = np.dstack([planes, np.ones(planes.shape[:2])])
        whole = np.zeros((*shape, planes.shape[2]))
        whole[y : y + planes.shape[0], x : x + planes.shape[1]] = planes
        return cls(name, whole, multiplies)

    @property
    def rgb(self):
        return self.planes[..., :3] * 255


def layers_in(data):
    if data.startswith(b"8BPS"):
        document = PSDImage.open(io.BytesIO(data))
        shape = document.height, document.width
        return [
            Layer.placed(
                one.name, one.numpy(), *one.offset, shape, one.blend_mode == BlendMode.MULTIPLY
            )
            for one in document
        ]
    archive = ZipFile(io.BytesIO(data))
    image = ElementTree.fromstring(archive.read("stack.xml"))
    return [
        Layer.placed(
            one.get("name"),
            to_unit(imagecodecs.png_decode(archive.read(one.get("src")))),
            *(int(one.get(key)) for key in "xy"),
            [int(image.get(key)) for key in "hw"],
            one.get("composite-op") == "svg:multiply",
        )
        for one in reversed(image.findall("stack/layer"))
    ]


def stacked(layers):
    """By the W3C's Compositing and Blending, section 9.1.4. Premultiplied."""
    colours, alpha = 0, 0
    for layer in layers:
        own, cover = layer.planes[..., :-1], layer.planes[..., -1:]
        source = own * (1 - alpha + colours) if layer.multiplies else own
        colours, alpha = cover * source + (1 - cover) * colours, cover + (1 - cover) * alpha
    return np.dstack([colours, alpha])


def miss(layers, result):
    """In levels of the file."""
    flat = Layer.placed("", to_unit(result.pixels), 0, 0, result.pixels.shape[:2], False)
    top = 255 if result.pixels.dtype == np.uint8 else 65535
    return np.abs(stacked(layers) - stacked([flat])).max() * top


def rendered(pixels=PHOTO, edits=EDITS, engine=None):
    (scene := Scene(pixels)).apply(Recipe(edits=edits))
    return scene.render(engine)


def with_clear_parts(pixels):
    """Both shadows and an element fall on some."""
    alpha = np.full(SHAPE, 255, np.uint8)
    alpha[:, 112:118], alpha[:, 118:124], alpha[80:90, 25:35] = 120, 0, 90
    return np.dstack([pixels, alpha])


KINDS = {
    "colour": PHOTO,
    "deep": PHOTO * np.uint16(257),
    "float": PHOTO / np.float32(255),
    "grey": PHOTO[..., 0],
    "deep grey": PHOTO[..., 0] * np.uint16(257),
    "transparent": with_clear_parts(PHOTO),
    "deep transparent grey": with_clear_parts(PHOTO[..., 0]) * np.uint16(257),
}


@pytest.mark.parametrize("kind", KINDS)
def test_named_layers_stack_up_to_the_flat_result(kind):
    result = rendered(KINDS[kind])
    for suffix in (".psd", ".psb", ".ora"):
        layers = layers_in(result.encode(suffix))
        assert [one.name for one in layers] == NAMES
        assert [one.multiplies for one in layers] == [name.endswith("shadow") for name in NAMES]
        assert miss(layers, result) <= 3
        for layer in layers:
            assert not layer.planes[layer.planes[..., -1] == 0].any()


def test_each_layer_holds_its_own_thing_and_none_holds_what_is_gone():
    data = rendered().encode(".psd")
    background, shadow, cat, _, sticker, retouches = layers = layers_in(data)
    assert not any(looks(one.rgb, RED).any() for one in layers)
    assert "Alice".encode("utf-16-be") not in data
    assert not (looks(background.rgb, GREEN) | looks(background.rgb, BLUE)).any()
    assert np.abs(background.rgb - ground())[60:, 70:].max() < 0.01  # No shadow is left on it.
    assert shadow.planes[..., -1].max() > 0.2
    assert looks(cat.rgb, GREEN).sum() >= 0.95 * CAT.sum()  # Whole, though some of it is hidden.
    assert cat.planes[..., -1].sum() == pytest.approx(CAT.sum(), rel=0.1)
    assert sticker.planes[..., -1].sum() == pytest.approx(21 * 21, rel=0.1)
    assert ((retouches.planes[..., -1] > 0) == disc(SHAPE, 135, 20, 9)).mean() > 0.998


def test_hiding_the_retouches_shows_the_fill_that_they_mend():
    edits = [EDITS[0], {"op": "heal", "select": {"spot": (30, 30, 6)}, "source": (0, 55)}]
    edits += [{"op": "restore", "select": {"rect": (18, 18, 24, 42)}}]
    background, retouches = layers_in(rendered(edits=edits).encode(".ora"))
    assert miss([background], rendered(edits=edits[:1])) < 0.01
    assert looks(retouches.rgb, RED).any()


def test_what_is_healed_on_an_element_or_in_its_shadow_is_in_no_layer():
    marked = painted(PHOTO, (disc(SHAPE, 30, 85, 2), RED), (disc(SHAPE, 108, 95, 2), RED))
    heals = [
        {"op": "heal", "select": {"spot": spot}, "source": (-7, 0), "feather": 0, "blend": False}
        for spot in [(85, 75, 4), (108, 95, 4)]
    ]
    result = rendered(marked, [EDITS[1] | {"rotate": 0}, *heals])
    background, shadow, cat, _ = layers = layers_in(result.encode(".psd"))
    assert shadow.planes[95, 108, -1] > 0.1
    assert not any(
        (one.rgb[60:, :, 0] > one.rgb[60:, :, 1] + 30).any() for one in (background, cat)
    )
    assert cat.planes[75, 85, -1] == 1
    assert miss(layers, result) <= 3


def test_what_is_healed_on_an_element_above_its_own_hole_is_in_no_layer():
    marked = painted(PHOTO, (disc(SHAPE, 30, 85, 2), RED))
    heal = {"op": "heal", "select": {"spot": (33, 85, 4)}, "source": (-7, 0), "feather": 0}
    result = rendered(marked, [EDITS[1] | {"by": (3, 0), "rotate": 0}, heal | {"blend": False}])
    assert not any(looks(one.rgb[60:], RED).any() for one in layers_in(result.encode(".ora")))


@pytest.mark.parametrize("kind", ["colour", "deep"])
def test_an_element_adjusted_in_its_place_lies_over_no_original(kind):
    marked = painted(PHOTO, (disc(SHAPE, 30, 85, 2), RED))
    marked = marked * np.uint16(257) if kind == "deep" else marked
    adjust = {"op": "move", "select": {"mask": CAT}, "shadow": "keep"}
    heal = {"op": "heal", "select": {"spot": (30, 85, 4)}, "source": (-7, 0), "feather": 0}
    for edits in ([adjust | {"exposure": 0.2}, heal], [adjust | {"sharpen": -5}]):
        result = rendered(marked, edits)
        layers = layers_in(result.encode(".ora"))
        shown, near = to_unit(result.pixels), disc(SHAPE, 30, 85, 3)
        assert np.abs(shown - to_unit(marked))[near].max() > 0.1
        assert np.abs(layers[0].rgb / 255 - shown)[near].max() < 0.02
        assert miss(layers, result) <= 3


@pytest.mark.parametrize("to", [(135, 20), (146, 20)], ids=["all", "half"])
def test_what_is_healed_and_then_covered_is_in_no_layer(to):
    result = rendered(edits=[EDITS[3], {"op": "add", "element": sticker(BLUE), "to": to} | SHADED])
    layers = layers_in(result.encode(".ora"))
    assert not any(looks(one.rgb[:, 100:], RED).any() for one in layers)
    assert miss(layers, result) <= 3


def test_what_is_protected_is_in_no_elements_layer():
    stripe = rectangle(SHAPE, 0, 72, 160, 78) & rectangle(SHAPE, 60, 0, 160, 120)
    result = rendered(edits=[EDITS[1] | {"protect": stripe}])
    background, *rest = layers = layers_in(result.encode(".ora"))
    assert not any(one.planes[stripe].any() for one in rest)
    assert np.abs(background.rgb - PHOTO)[stripe].max() < 0.01
    assert miss(layers, result) <= 3


def test_an_element_across_a_panoramas_seam_stacks_up():
    xmp = b'<x xmlns:GPano="http://ns.google.com/photos/1.0/panorama/"'
    xmp += b' GPano:ProjectionType="equirectangular"/>'
    photo = Photo(ground(80, 160), Metadata(xmp=xmp))
    result = rendered(photo, [EDITS[2] | {"to": (157, 40)}])
    background, *_ = layers = layers_in(result.encode(".ora"))
    assert looks(result.pixels[:, :4], BLUE).any()
    assert np.abs(background.rgb - photo.pixels).max() < 0.01
    assert miss(layers, result) <= 3


def test_the_blobctrl_engine_gives_layers_without_what_it_replaced():
    edits = [
        {"op": "replace", "select": {"mask": BALL}, "element": sticker(BLUE)},
        {"op": "move", "id": "cat", "select": {"mask": CAT}, "by": (9, -6)},
    ]
    result = rendered(edits=edits, engine=BlobCtrl(model=str(COMPACT), steps=1))
    background, *rest = layers = layers_in(result.encode(".psd"))
    assert [one.name for one in rest] == ["Element 1", "cat"]
    assert not (looks(background.rgb, RED) | looks(background.rgb, GREEN))[:, :100].any()
    assert miss(layers, result) <= 3


@pytest.mark.parametrize("kind", ["colour", "deep", "deep grey", "transparent"])
def test_imagemagick_reads_the_flat_picture_and_stacks_the_layers(kind, tmp_path):
    def read(*words):
        made = subprocess.run(["convert", *words, "PNG64:-"], capture_output=True, check=True)
        planes = to_unit(imagecodecs.png_decode(made.stdout))
        return Layer("", planes[..., [0, 3]] if "grey" in kind else planes, False)

    if os.name != "posix" or not shutil.which("convert"):  # Windows has another of that name.
        lacking("ImageMagick is not installed")
    (result := rendered(KINDS[kind])).save(path := tmp_path / "a.psd")
    assert miss([read(f"{path}[0]")], result) <= 1
    assert miss([read(f"{path}[1--1]", "-background", "none", "-flatten")], result) <= 4


@pytest.mark.parametrize(
    ("choice", "left"), [("keep", ["Ada", "Secret"]), ("no-location", ["Ada"]), ("none", [])]
)
def test_the_profile_and_the_chosen_metadata_are_kept(run, workspace, choice, left):
    exif, profile = Image.Exif(), profiles.adobe_rgb()
    exif[Base.Artist], exif[IFD.GPSInfo] = "Ada Artist", {GPS.GPSMapDatum: "Secret datum"}
    exif[Base.Orientation] = 6
    Image.open("photo.png").save("a.jpg", exif=exif, icc_profile=profile, dpi=(300, 300))
    line = f"remove a.jpg --spot 60,40,9 --metadata {choice} -o"
    assert run(line, "a.psd") == (0, ["Wrote a.psd"])
    data, document = Path("a.psd").read_bytes(), PSDImage.open("a.psd")
    assert [word for word in ("Ada", "Secret") if word.encode() in data] == left
    assert document.image_resources.get_data(Resource.ICC_PROFILE) == profile
    assert document.image_resources.get_data(Resource.RESOLUTION_INFO).vertical == 300 << 16
    exif.load(document.image_resources.get_data(Resource.EXIF_DATA_1, b""))
    assert (document.size, exif.get(Base.Orientation, 1)) == ((120, 160), 1)

    assert any("no place for EXIF" in said for said in run(line, "a.ora")[1]) == bool(left)
    assert b"Ada" not in Path("a.ora").read_bytes()
    background = io.BytesIO(ZipFile("a.ora").read("data/layer0.png"))
    assert Image.open(background).info["icc_profile"] == profile


def test_a_grey_photo_with_a_colour_profile_is_stored_in_colour():
    photo = Photo(PHOTO[..., 0], Metadata(profile=profiles.adobe_rgb()))
    result = rendered(photo)
    in_colour = replace(result, photo=Photo(np.dstack([result.pixels] * 3)))
    assert miss(layers_in(result.encode(".psd")), in_colour) <= 3


def test_what_a_psd_cannot_hold_is_refused_and_a_psb_holds_it(run, workspace, monkeypatch):
    Image.fromarray(ground(12, 30_001)).save("wide.png")
    line = "heal wide.png --spot 20,6,3 --source 9,0 -o"
    status, [error] = run(line, "a.psd")
    assert (status, error.partition(": PSD ")[2]) == (
        1,
        "holds at most 30000 pixels a side; use .psb or .ora",
    )
    assert run(line, "a.psb")[0] == 0
    assert PSDImage.open("a.psb").width == 30_001
    monkeypatch.setattr(photoshop, "_MOST_BYTES", 1000)
    with pytest.raises(BlobsmithError, match=r"at most 2 GB; use \.psb"):
        rendered(edits=[]).save("b.psd")
    assert not Path("a.psd").exists()
    assert not Path("b.psd").exists()


def test_a_result_has_its_layers_without_keeping_its_scene():
    gc.disable()
    try:
        (scene := Scene(PHOTO)).apply(Recipe(edits=EDITS))
        result, original = scene.render(), weakref.ref(scene.photo.pixels)
        del scene
        assert original() is None
    finally:
        gc.enable()
    sent = pickle.loads(pickle.dumps(result))  # As to another process.
    assert [one.name for one in layers_in(sent.encode(".ora"))] == NAMES
