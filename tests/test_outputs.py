"""What every command's files have in common: one writer, no wider readership, chosen metadata."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from helpers import COMPACT
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from blobsmith import Scene
from blobsmith.cli import guards, samples

REMOVE = "remove photo.png --rect 30,50,50,70"
EDITS = [{"op": "remove", "select": {"rect": [30, 50, 50, 70]}}]


@pytest.fixture(autouse=True)
def folder(workspace):
    write_recipe()
    Path("out").mkdir()


def write_recipe(**keys):
    Path("recipe.json").write_text(json.dumps({"edits": EDITS} | keys))


@pytest.mark.parametrize(
    "line",
    [
        f"{REMOVE} -o out/photo.png",
        f"{REMOVE} -o other.png --changes out/photo.png",
        "select photo.png --mask mask.png --cutout out/photo.png",
        "apply recipe.json photo.png -o out",
    ],
)
def test_a_file_that_a_rival_wrote_meanwhile_is_kept(run, monkeypatch, line):
    def encode_while_a_rival_writes(*given, encode=samples.encode_photo):
        Path("out/photo.png").write_bytes(b"the rival's")
        return encode(*given)

    monkeypatch.setattr(samples, "encode_photo", encode_while_a_rival_writes)
    status, lines = run(line)
    assert status == 1
    assert any("photo.png exists" in one for one in lines)
    assert Path("out/photo.png").read_bytes() == b"the rival's"


@pytest.mark.parametrize(
    "line",
    [
        f"{REMOVE} -o",
        "curate photos -o",
        "train data -o",
        "beta fit table.csv -o",
        "beta sample model -n 5 -o",
        "bench run cases -o",
    ],
)
def test_a_command_is_refused_while_another_works_on_its_output(run, line):
    with guards.claiming(Path("taken.png").absolute(), overwrite=False):
        status, [error] = run(line, "taken.png")
    assert status == 1
    assert "another command is writing taken.png" in error


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize(
    "line",
    [
        f"{REMOVE} -o out/photo.png",
        "select photo.png --mask mask.png --preview out/photo.png",
        "apply recipe.json photo.png -o out",
    ],
)
def test_what_is_made_from_a_private_photo_is_private(run, line):
    Path("photo.png").chmod(0o600)
    assert run(line)[0] == 0
    assert Path("out/photo.png").stat().st_mode & 0o777 == 0o600


@pytest.fixture
def signed(table):
    exif = Image.Exif()
    exif[Base.Artist], exif[IFD.GPSInfo] = "Ana", {GPS.GPSLatitudeRef: "N"}
    Image.fromarray(table).save("signed.jpg", exif=exif)


def artist_and_place(path):
    exif = Image.open(path).getexif()
    return Base.Artist in exif, bool(exif.get_ifd(IFD.GPSInfo))


@pytest.mark.parametrize(
    ("line", "stored", "kept"),
    [
        ("remove signed.jpg --spot 9,9,3 -o out/signed.jpg", "keep", (True, True)),
        (
            "remove signed.jpg --spot 9,9,3 -o out/signed.jpg --metadata none",
            "keep",
            (False, False),
        ),
        ("apply recipe.json signed.jpg -o out --metadata no-location", "keep", (True, False)),
        ("apply recipe.json signed.jpg -o out", "none", (False, False)),
        ("apply recipe.json signed.jpg -o out/signed.jpg --metadata keep", "none", (True, True)),
    ],
)
def test_the_flag_and_then_the_recipe_choose_the_metadata(run, signed, line, stored, kept):
    write_recipe(metadata=stored)
    assert run(line)[0] == 0
    assert artist_and_place("out/signed.jpg") == kept


def test_a_scene_keeps_the_recipes_choice_of_metadata(signed):
    write_recipe(metadata="no-location")
    (scene := Scene.open("signed.jpg")).apply("recipe.json")
    scene.render().save("out.jpg")
    assert artist_and_place("out.jpg") == (True, False)


@pytest.mark.parametrize(
    "engine", [{}, {"engine": "blobctrl", "settings": {"model": str(COMPACT), "steps": 1}}]
)
def test_a_scene_draws_a_recipe_as_the_command_does(run, engine):
    write_recipe(seed=5, **engine)
    assert run("apply recipe.json photo.png -o out.png")[0] == 0
    (scene := Scene.open("photo.png")).apply("recipe.json")
    expected = np.array(Image.open("out.png"))
    assert np.array_equal(scene.render().pixels, expected)
    assert not np.array_equal(scene.render(seed=0).pixels, expected)
    assert (scene.recipe().seed, scene.recipe().engine) == (5, engine.get("engine", "patch"))
