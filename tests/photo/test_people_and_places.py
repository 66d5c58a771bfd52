"""Names go with the people who are removed, and places when the user says so."""

import shutil

import numpy as np
import pytest
from helpers import AS_IT_IS, DATA, RED, ground, sticker
from PIL import Image, ImageOps

from blobsmith import BlobsmithError, Scene
from blobsmith.geometry import Box
from blobsmith.selection.selector import Selector

JANE, JOHN = (30, 20, 70, 60), (120, 40, 160, 80)  # In a photo of 200 × 100.
KINDS = {
    "MWG": "-RegionInfo={AppliedToDimensions={W=200,H=100,Unit=pixel},RegionList=["
    "{Name=Jane Doe,Type=Face,Area={X=0.25,Y=0.4,W=0.2,H=0.4,Unit=normalized}},"
    "{Name=John Roe,Type=Face,Area={X=0.7,Y=0.6,W=0.2,H=0.4,Unit=normalized}}]}",
    "Microsoft": "-RegionInfoMP={Regions=["
    "{PersonDisplayName=Jane Doe,Rectangle=0.15|, 0.2|, 0.2|, 0.4},"
    "{PersonDisplayName=John Roe,Rectangle=0.6|, 0.4|, 0.2|, 0.4}]}",
    "IPTC": "-ImageRegion=[{Name=Jane Doe,RegionBoundary="
    "{RbShape=rectangle,RbUnit=pixel,RbX=30,RbY=20,RbW=40,RbH=40}},"
    "{Name=John Roe,RegionBoundary={RbShape=circle,RbUnit=relative,RbX=0.7,RbY=0.6,RbRx=0.1}}]",
}
MENTIONS = [
    *(
        f"-{tag}={name}"
        for tag in ("PersonInImage", "Subject", "Keywords")
        for name in ("Jane Doe", "John Roe")
    ),
    *("-HierarchicalSubject=People|Jane Doe", "-XPKeywords=jane doe", "-Comment=With Jane Doe"),
    *("-ImageDescription=Jane Doe at home", "-Caption-Abstract=Jane Doe at home", "-Title=A day"),
]


@pytest.fixture
def tagged(exiftool, tmp_path):
    """Writes tags with ExifTool, edits, and gives what ExifTool then reads."""

    def tagged(tags, edit=lambda scene: None, suffix=".jpg", **choice):
        Image.fromarray(ground(100, 200)).save(source := tmp_path / f"in{suffix}")
        exiftool.write_tags(source, *tags)
        edit(scene := Scene.open(source))
        scene.render().save(target := tmp_path / f"out{suffix}", overwrite=True, **choice)
        [after] = exiftool.read_tags(target)
        return {key: value for key, value in after.items() if not key.startswith("System")}

    return tagged


def removing(rect):
    return lambda scene: scene.remove(scene.select(rect=rect))


def test_the_reported_face_goes_with_its_name(workspace, run):
    shutil.copy(DATA / "files/face-region.jpg", "in.jpg")
    assert run("remove in.jpg --rect 50,30,90,60 -o out.jpg")[0] == 0
    for mark in (b"Jane", b"0.47"):
        assert mark in (workspace / "in.jpg").read_bytes()
        assert mark not in (workspace / "out.jpg").read_bytes()


@pytest.mark.parametrize("kind", KINDS)
def test_a_removed_person_is_named_nowhere_and_the_other_stays(kind, tagged):
    after = tagged([KINDS[kind], *MENTIONS], removing(JANE))
    assert [key for key, value in after.items() if "jane" in value.lower()] == []
    assert sum("John Roe" in value for value in after.values()) == 4
    assert after["XMP-dc:Title"] == "A day"


@pytest.mark.parametrize(
    "edit",
    [
        lambda scene: scene.replace(scene.select(rect=JANE), sticker(RED), **AS_IT_IS),
        lambda scene: scene.add(sticker(RED, 44, 44), to=(50, 40), **AS_IT_IS),
        lambda scene: scene.move(scene.select(rect=(30, 20, 110, 60)), by=(-80, 0)),
    ],
    ids=["replaced", "covered", "moved out of the frame"],
)
def test_so_is_one_who_no_longer_shows(edit, tagged):
    assert "Jane" not in str(tagged([KINDS["MWG"], *MENTIONS], edit))


def test_a_photographer_who_removes_themself_keeps_the_credit(tagged):
    after = tagged([KINDS["MWG"], "-Artist=Jane Doe", "-Rights=© Jane Doe"], removing(JANE))
    assert sorted(key for key in after if "Jane" in after[key]) == ["IFD0:Artist", "XMP-dc:Rights"]


def test_an_edit_elsewhere_changes_no_name(tagged):
    tags = [KINDS["MWG"], *MENTIONS]
    assert tagged(tags, removing((80, 5, 110, 35))) == tagged(tags)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("MWG", ["'X': 0.45", "'Y': 0.5", "'W': 0.1", "'X': 0.7"]),
        ("Microsoft", ["0.400000, 0.400000, 0.100000, 0.200000", "0.6, 0.4, 0.2, 0.4"]),
        ("IPTC", ["'RbX': 0.4", "'RbH': 0.2", "'RbX': 0.7"]),
    ],
)
def test_a_moved_persons_region_follows(kind, expected, tagged):
    after = tagged(
        [KINDS[kind]], lambda one: one.move(one.select(rect=JANE), by=(40, 10), scale=0.5)
    )
    assert [one for one in expected if one not in str(after)] == []


def test_regions_are_found_on_a_photo_that_is_stored_turned(tagged):
    after = str(tagged([KINDS["MWG"], "-Orientation#=6"], removing((40, 30, 80, 70))))
    assert "Jane" not in after
    assert "John" in after


@pytest.mark.parametrize(
    ("people", "rect", "stays"),
    [
        ([JANE], JANE, False),
        ([JANE], JOHN, True),
        ([], JOHN, False),
        ([], (100, 50, 106, 56), True),
    ],
    ids=["she is removed", "a thing is", "nobody was detected", "a speck is"],
)
def test_a_name_without_a_region_goes_if_it_may_be_theirs(people, rect, stays, tagged, monkeypatch):
    monkeypatch.setattr(
        Selector, "sightings", lambda *_, **__: [("person", Box(*one)) for one in people]
    )
    assert ("Jane" in str(tagged(["-PersonInImage=Jane Doe"], removing(rect)))) == stays


PLACES = [
    *("-GPSLatitude=48.85", "-GPSLatitudeRef=N", "-XMP:GPSLongitude=2.35", "-XMP:City=Ivry"),
    *("-IPTC:City=Ivry", "-IPTC:Sub-location=Rue Verte", "-LocationShown={City=Ivry}"),
    *("-XMP-drone-dji:GpsLatitude=48.85", "-Description=Our house in Ivry", "-Subject=Ivry"),
    *("-Subject=geo:lat=48.85", "-Subject=house", "-Artist=Ann", "-IPTC:By-line=Ann"),
]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_no_location_takes_the_place_out_of_every_block(suffix, tagged):
    after = tagged(PLACES, suffix=suffix, metadata="no-location")
    assert [one for one in ("48.85", "2.35", "Ivry", "Verte", "GPS") if one in str(after)] == []
    assert (after["IFD0:Artist"], after["IPTC:By-line"]) == ("Ann", "Ann")
    assert after["XMP-dc:Subject"] == "['house']"


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_none_leaves_only_what_shows_the_picture_right(suffix, tagged, tmp_path):
    after = tagged([*PLACES, "-Comment=Ann", "-Orientation#=6"], suffix=suffix, metadata="none")
    assert [key for key in after if key.startswith(("XMP", "IPTC", "GPS", "ExifIFD"))] == []
    assert "Ann" not in after.values()
    assert ImageOps.exif_transpose(Image.open(tmp_path / f"out{suffix}")).size == (100, 200)


def test_another_choice_is_refused(tmp_path):
    with pytest.raises(BlobsmithError, match="keep, no-location or none, got 'nolocation'"):
        Scene(np.zeros((8, 8), np.uint8)).render().save(tmp_path / "a.png", metadata="nolocation")


def test_a_named_neighbour_does_not_account_for_the_one_removed(tagged, monkeypatch):
    people = [("person", Box(*one)) for one in [(20, 10, 80, 100), (60, 10, 110, 100)]]
    monkeypatch.setattr(Selector, "sightings", lambda *_, **__: people)
    after = str(tagged([KINDS["MWG"], "-PersonInImage=Anna"], removing((72, 10, 110, 100))))
    assert ("Anna" in after, "Jane" in after) == (False, True)


def test_a_person_who_fills_little_of_their_box_takes_it_along(tagged):
    after = tagged([KINDS["IPTC"]], lambda one: one.remove(one.select(stroke=(4, 32, 22, 68, 58))))
    assert "Jane" not in str(after)


def test_a_region_may_be_in_pixels(tagged):
    tag = "-RegionInfo={RegionList=[{Name=Jane Doe,Area={X=50,Y=40,W=40,H=40,Unit=pixel}}]}"
    assert "Jane" not in str(tagged([tag], removing(JANE)))


def test_a_name_goes_in_its_other_forms_too(tagged):
    forms = "-Title=Doe, Jane", "-PreservedFileName=Jane_Doe_01.jpg", "-Description=Jane swims"
    after = str(tagged([KINDS["MWG"], *forms, "-Headline=Janet Roe"], removing(JANE)))
    assert (after.count("Jane"), "Janet Roe" in after) == (1, True)


def test_no_location_spares_what_is_no_place(tagged):
    place = "-LocationCreatedCity=Ulm", "-LocationCreatedLocationName=Minster", "-Subject=Ulm"
    after = str(tagged([*place, *KINDS.values(), "-Title=A day"], metadata="no-location"))
    assert ("Ulm" in after, after.count("Jane Doe"), "A day" in after) == (False, 3, True)


@pytest.mark.parametrize(
    "text", ["48.8584, 2.2945", "48.8584N 2.2945E", "N48°51.504 E2°17.670", "map?q=-48.858,2.294"]
)
def test_no_location_finds_coordinates_in_any_text(text, tagged):
    assert text not in str(tagged([f"-Description=At {text}"], metadata="no-location"))
