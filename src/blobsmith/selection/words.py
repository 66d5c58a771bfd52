"""The words that the detector knows, and the everyday ways of saying them."""

import difflib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from blobsmith.errors import BlobsmithError

_UNUSED = {"N/A", "street sign", "hat", "shoe", "eye glasses", "plate", "mirror", "window"}
_UNUSED |= {"desk", "door", "blender", "hair brush"}  # COCO numbers these but never labels them.

# What is put within these stands on them.
SURFACES = frozenset({"bed", "bench", "chair", "couch", "dining table"})
ANIMALS = "bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe"
# Classes, and other names for just the same things.
_OTHER_NAMES = {
    "person": "people, human, somebody, someone, everybody, everyone",
    "bicycle": "cycle, pushbike",
    "bicycle, motorcycle": "bike",
    "motorcycle": "motorbike",
    "car": "auto, automobile",
    "airplane": "plane, aeroplane, aircraft",
    "truck": "lorry",
    "car, bus, truck, motorcycle": "vehicle",
    "traffic light": "stoplight, traffic signal",
    "fire hydrant": "hydrant",
    "cow": "cattle",
    ANIMALS: "animal",
    "cat, dog": "pet",
    "backpack": "rucksack",
    "backpack, handbag, suitcase": "bag, luggage, baggage",
    "handbag": "purse",
    "tie": "necktie",
    "skis": "ski",
    "sports ball": "ball",
    "tennis racket": "racket, racquet, tennis racquet",
    "wine glass": "wineglass",
    "banana, apple, orange": "fruit",
    "hot dog": "hotdog",
    "donut": "doughnut",
    "couch": "sofa, settee",
    "potted plant": "plant, pot plant, houseplant",
    "dining table": "table",
    "tv": "television, monitor",
    "remote": "remote control",
    "cell phone": "phone, cellphone, mobile, mobile phone, smartphone",
    "refrigerator": "fridge",
    "teddy bear": "teddy",
    "hair drier": "hair dryer, hairdryer",
}
# Classes, and kinds of them that the detector can't tell apart.
_KINDS = {
    "person": "man, woman, child, kid, boy, girl, baby, lady, guy, tourist, pedestrian, passerby,"
    " bystander, player, rider, cyclist, skier, surfer",
    "car": "taxi, cab, taxicab, sedan, suv, jeep",
    "car, truck": "van, pickup",
    "motorcycle": "moped, scooter",
    "airplane": "jet, airliner",
    "bus": "coach",
    "train": "tram, locomotive",
    "boat": "ship, yacht, sailboat, canoe, kayak, ferry",
    "bird": "gull, seagull, pigeon, duck, goose, swan, crow, parrot",
    "cat": "kitten",
    "dog": "puppy",
    "horse": "pony, foal",
    "sheep": "lamb",
    "cow": "bull, calf",
    "umbrella": "parasol",
    "sports ball": "football, soccer ball, tennis ball, basketball, baseball",
    "baseball bat": "bat",
    "cup": "mug, teacup, coffee cup",
    "cup, wine glass": "glass",
    "sandwich": "burger",
    "chair": "armchair, stool, seat",
    "oven": "stove, cooker",
}
_ODD_PLURALS = {
    "men": "man",
    "women": "woman",
    "children": "child",
    "passersby": "passerby",
    "mice": "mouse",
    "geese": "goose",
    "knives": "knife",
    "calves": "calf",
}


@dataclass(frozen=True)
class Word:
    text: str
    classes: tuple[str, ...] = ()  # None, if the detector doesn't know it.
    is_narrower: bool = False  # Than its classes, as a taxi is than a car.


def class_names(detector: Path) -> dict[int, str]:
    try:
        labels = json.loads((detector / "config.json").read_bytes())["id2label"]
    except (ValueError, KeyError) as error:
        raise BlobsmithError(f"{detector} is not a detector: it names no classes") from error
    return {int(index): name.lower() for index, name in labels.items() if name not in _UNUSED}


def understand(word: str, known: set[str]) -> Word:
    """Whatever its case, spacing, article and number."""
    parts = word.lower().replace("_", " ").replace("-", " ").split()
    text = " ".join(parts[1:] if parts[1:] and parts[0] in ("a", "an", "the") else parts)
    for form in _singulars(text):
        if form in known:
            return Word(text, (form,))
        for table in (_OTHER_NAMES, _KINDS):
            for classes, names in table.items():
                usable = tuple(name for name in classes.split(", ") if name in known)
                if usable and form in names.split(", "):
                    return Word(text, usable, is_narrower=table is _KINDS)
    return Word(text)


def spelling_hint(word: Word, known: set[str]) -> str:
    close = difflib.get_close_matches(word.text, known, n=1, cutoff=0.75)
    return f" (did you mean {close[0]!r}?)" if close and not word.classes else ""


def _singulars(text: str) -> Iterator[str]:
    yield text
    if text in _ODD_PLURALS:
        yield _ODD_PLURALS[text]
    for plural, singular in (("s", ""), ("es", ""), ("ies", "y")):
        if text.endswith(plural) and text != "glasses":  # Those are worn.
            yield text.removesuffix(plural) + singular
