"""Every flag of every command changes what the command makes, or is refused.

The cases come from the commands themselves, so a new flag fails until `flag_trials.py` has it.
"""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import small_runs
import typer.main
from flag_trials import LINES, OWN, RIVALS, SHARED, UNSEEN, Trial
from helpers import BLUE, GREEN, RELEASED, TINY, ground, painted, rectangle, sticker
from PIL import Image

from blobsmith import cli
from blobsmith.blobctrl.training import run as training
from blobsmith.filling import FILLS
from blobsmith.filling.guess import Guess
from test_support.scenes import write_scenes

SHAPE = 128, 128
block = partial(rectangle, SHAPE)
THINGS = [
    ("person", block(16, 20, 32, 60)),
    ("backpack", block(32, 28, 40, 44)),
    ("cup", block(60, 10, 72, 22)),
    ("cup", block(90, 10, 102, 22)),
    ("dog", block(76, 50, 88, 110)),
]
SHADES = block(20, 57, 60, 68), block(96, 96, 124, 124)  # The person's shadow, and another.
RECORDS = ".json", ".jsonl"  # A flag that is only written down has not acted.


def flags_of(command, words=()):
    if hasattr(command, "commands"):
        for word, one in command.commands.items():
            yield from flags_of(one, (*words, word))
    else:
        flags = [one for one in command.params if one.param_type_name == "option"]
        yield from ((" ".join(words), flag.opts[0], flag) for flag in flags)


FLAGS = {(name, flag): one for name, flag, one in flags_of(typer.main.get_command(cli.app))}


def why_unseen(command, flag):
    return next(
        (
            reason
            for (commands, flags), reason in UNSEEN.items()
            if (commands == "*" or command in commands.split(", ")) and flag in flags.split()
        ),
        None,
    )


def trial_of(command, flag):
    if FLAGS[command, flag].hidden:
        return Trial(SHARED[flag].value, refusal="can't act, because")
    return OWN.get(command, {}).get(flag) or SHARED.get(flag)


def shaded(*shape):
    pixels = ground(*shape)
    pixels[SHADES[0] | SHADES[1]] //= 2
    return pixels


class Guide:
    """It expects a plain colour, which its model's name decides."""

    is_sharp = True

    def __init__(self, model, device):
        self.colour = (1, 0, 0) if model == FILLS["lama"].model else (0, 0, 0)

    def guess(self, level, rng):
        return Guess(np.full((32, 32, 3), self.colour, np.float32), np.full((32, 32), 0.02, "f4"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flags")
    masks = dict(THINGS) | {"top": block(0, 0, 128, 30), "shade": SHADES[1]}
    masks |= {"inverted": ~masks["person"], "stripe": block(0, 36, 128, 44) | block(0, 66, 128, 74)}
    pictures = {name: mask * np.uint8(255) for name, mask in masks.items()}
    new = sticker(BLUE, 30, 14)
    new[4:14, 4:-4, :3] = 250
    pictures |= {"new": new, "other": sticker(GREEN), "plate": shaded(*SHAPE)}
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(folder / f"{name}.png")
    selections = {
        "recipe": {"mask": "person.png"},
        "absent": {"rect": [200, 200, 210, 210]},
        "inverted": {"mask": "inverted.png"},
    }
    for name, select in selections.items():
        edits = [
            {"op": "remove", "select": select},
            {"op": "add", "element": "new.png", "to": [80, 70]},
        ]
        (folder / f"{name}.json").write_text(json.dumps({"edits": edits}))
    (folder / "gaps.csv").write_text("x,y,side,count,day\n0.5,,,1,2024-03-01\n")
    for name in ("table-model", "bench", "dataset"):
        shutil.copytree(RELEASED / name, folder / name)
    (pair := folder / "pairs/a").mkdir(parents=True)
    Image.fromarray(painted(ground(*SHAPE), (masks["dog"], BLUE))).save(pair / "photo.png")
    Image.fromarray(ground(*SHAPE)).save(pair / "clean.png")
    shutil.copy(folder / "dog.png", pair / "mask.png")
    shutil.copytree(pair, pair.with_name("d"))
    shutil.copytree(TINY, folder / "tiny")
    write_scenes(folder / "scenes", 6)
    labels = np.array(Image.open(file := folder / "scenes/masks/000000.png"))
    labels[:8, :8] = 9  # A thing at the border.
    Image.fromarray(labels).save(file)
    return folder


@pytest.fixture(scope="module")
def seen():
    return {}


@pytest.fixture
def outcome(folder, seen, stage, offline, monkeypatch, capsys):
    """A command line's status and last message, and everything that it made."""
    monkeypatch.chdir(folder)
    monkeypatch.setattr("stand_ins.ground", shaded)
    monkeypatch.setattr("blobsmith.filling.guides.lama.LamaGuide", Guide)
    monkeypatch.setattr("blobsmith.studio.server.listen", lambda *_: pytest.fail("it would serve"))
    monkeypatch.setitem(training._VALIDATION_EXAMPLES, "compact", 1)
    monkeypatch.setattr(training, "train", partial(training.train, evaluations=1))
    exif = Image.Exif()
    exif[315] = "Renée"
    Image.fromarray(stage(*THINGS, shape=SHAPE).photo.pixels).save("photo.png", exif=exif)

    def outcome(words):
        if words not in seen:
            shutil.rmtree(out := Path("out"), ignore_errors=True)
            out.mkdir()
            for name in ("taken.png", "taken.csv"):
                (out / name).touch()
            with small_runs.narrow_blobctrl():
                status = cli.main(list(words))
            printed, messages = capsys.readouterr()
            files = [one for one in out.rglob("*.*") if one.is_file() and one.suffix not in RECORDS]
            made = {one: one.read_bytes() for one in files if "tfevents" not in one.name}
            seen[words] = status, messages, (printed, made)
        return seen[words]

    return outcome


def line_with(command, flags):
    """The command's usual line, but for those of its flags that `flags` take the place of."""
    words, typed = LINES[command].split(), set(flags.split())
    if recipes := [word for word in typed if word.endswith(".json")]:
        words[1], flags = recipes[0], flags.replace(recipes[0], "")
    displaced = typed.union(*(group for group in RIVALS if group & typed)) - {"--skip"}
    for index in reversed(range(len(words))):
        if words[index].startswith("-") and words[index] in displaced:
            del words[index : index + 2]
    return (*words, *flags.split())


@pytest.mark.parametrize(("command", "flag"), [one for one in FLAGS if not why_unseen(*one)])
def test_a_flag_acts_or_is_refused(command, flag, outcome):
    trial = trial_of(command, flag)
    assert trial, "give it a trial in flag_trials.py, or the reason why it can have none"
    status, messages, made = outcome(line_with(command, f"{trial.given} {flag} {trial.value}"))
    if trial.refusal:
        assert status != 0
        assert trial.refusal in messages
        return
    assert status == 0, messages
    other_status, messages, other = outcome(line_with(command, f"{trial.given} {trial.instead}"))
    assert (other_status != 0) == trial.is_needed, messages
    assert trial.is_needed or made != other


def test_every_flag_that_is_excused_exists():
    for commands, flags in UNSEEN:
        for flag in flags.split():
            owners = {command for command, own in FLAGS if own == flag}
            assert owners if commands == "*" else owners >= set(commands.split(", ")), flag
