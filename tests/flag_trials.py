"""For each flag, a way to see it act; or else the reason why no quick test can."""

from dataclasses import dataclass

from blobsmith.edits.options import KINDS


@dataclass(frozen=True)
class Trial:
    value: str = ""
    given: str = ""  # In both runs.
    instead: str = ""  # Only in the run without the value.
    refusal: str = ""  # Words of the error that the value must give.
    is_needed: bool = False  # Without it, the command refuses.


def other(flag, first, second, given=""):
    """For a flag that can't be left out."""
    return Trial(second, given, f"{flag} {first}")


_TINY = "--model tiny --steps 2 --prompt a"
LINES = {
    **{op: f"{op} photo.png --mask person.png -o out/a.png" for op in KINDS},
    "move": "move photo.png --mask person.png --to 80,70 -o out/a.png",
    "duplicate": "duplicate photo.png --mask person.png --to 80,70 -o out/a.png",
    "resize": "resize photo.png --mask person.png --scale 0.7 -o out/a.png",
    "rotate": "rotate photo.png --mask person.png --rotate 70 -o out/a.png",
    "replace": "replace photo.png --mask person.png --element new.png -o out/a.png",
    "add": "add photo.png --element new.png --to 80,70 -o out/a.png",
    "select": "select photo.png --mask person.png -o out/a.png",
    "apply": "apply recipe.json photo.png -o out/a.png",
    "generate": f"generate {_TINY} --size 64x64 --element new.png --ellipse 30,30,9,14,0"
    " -o out/a.png",
    "demo": "demo -o out",
    "studio": "studio",
    "curate": "curate scenes --shorter-side 0 --workers 1 -o out/data",
    "train": "train dataset --preset compact --iterations 2 --batch-size 2 -o out/model",
    "bench build": "bench build pairs -o out/bench",
    "bench shrink": "bench shrink bench --side 32 -o out/bench",
    "bench run": "bench run bench --skip dino --skip clip --skip grounding --skip lpips"
    " --skip fid -o out/report",
    "beta sample": "beta sample table-model -n 9 --steps 3 -o out/a.csv",
    "beta score-rows": "beta score-rows table-model gaps.csv --steps 8 -o out/a.csv",
    "beta fill": "beta fill table-model gaps.csv --steps 3 -o out/a.csv",
}
# A line's flag gives way to a trial's flag of the same group.
RIVALS = [
    {"--at", "--box", "--find", "--mask", "--rect", "--spot", "--stroke", "--polygon"},
    {"--by", "--to", "--foot", "--ellipse"},
    {"-o", "--output"},
    {"-n", "--count"},
]

_BAD_MODEL = Trial("banana", refusal="banana")
_ENGINE = {
    "--model": Trial("nowhere/", refusal="nowhere"),
    "--base-model": Trial("scenes", refusal="scenes"),
    "--precision": Trial("bfloat16"),
    "--prompt": other("--prompt", "a", "b"),
    "--negative-prompt": Trial("b"),
    "--steps": other("--steps", "2", "3"),
    "--guidance": Trial("2"),
    "--control-strength": Trial("3"),
    "--control-interval": Trial("0.5,1"),
    "--head-start": Trial("0.5"),
    "--reach": Trial("0"),
    "--preset": Trial("examples"),
    "--caption-model": Trial("some/captioner", refusal="the prompt is given"),
    "--drop-features": Trial(),
    "--drop-latent": Trial(),
}
_ENGINE_FLAGS = [*_ENGINE, "--offload", "--ignore-keys", "--compile", "--plain-output"]
_NEEDS_ENGINE = {
    flag: Trial(_ENGINE.get(flag, Trial()).value, refusal="needs --engine blobctrl")
    for flag in _ENGINE_FLAGS
}

# For every command that has the flag, unless `OWN` or `UNSEEN` says otherwise.
SHARED = _NEEDS_ENGINE | {
    "--at": other("--at", "24,40", "66,16"),
    "--box": other("--box", "15,19,33,61", "59,9,73,23"),
    "--find": other("--find", "person", "dog"),
    "--mask": other("--mask", "person.png", "dog.png"),
    "--rect": other("--rect", "16,20,32,60", "16,20,32,50"),
    "--spot": other("--spot", "24,40,9", "24,40,7"),
    "--stroke": other("--stroke", "9,24,30,24,50", "5,24,30,24,50"),
    "--polygon": other("--polygon", "9,20,40,20,24,60", "9,20,40,20,24,50"),
    "--not-at": Trial("36,36", "--find person"),
    "--all": Trial(given="--find cup", is_needed=True),
    "--attached": Trial("none", "--find person"),
    "--invert": Trial(given="--mask inverted.png --insist"),
    "--grow": Trial("3"),
    "--not-rect": Trial("0,0,128,30"),
    "--not-mask": Trial("top.png"),
    "--optional": Trial(given="--rect 200,200,210,210", is_needed=True),
    "--insist": Trial(given="--mask inverted.png", is_needed=True),
    "--element": other("--element", "new.png", "other.png"),
    "--scale": other("--scale", "0.7", "1.3"),
    "--rotate": other("--rotate", "70", "20"),
    "--flip": Trial("y"),
    "--by": other("--by", "50,0", "50,20"),
    "--to": other("--to", "80,70", "60,70"),
    "--foot": other("--foot", "80,90", "60,90", "--scale 1"),
    "--ellipse": other("--ellipse", "30,30,9,14,0", "30,40,9,14,0"),
    "--behind-nearer": Trial(given="--to 74,70"),
    "--behind-at": Trial("82,100"),
    "--behind-box": Trial("75,49,89,111"),
    "--behind-find": Trial("dog"),
    "--behind-mask": Trial("dog.png"),
    "--exposure": Trial("-1"),
    "--warmth": Trial("-1"),
    "--tint": Trial("1"),
    "--contrast": Trial("1"),
    "--sharpen": Trial("-2"),
    "--shadow-opacity": Trial("0.3", "--shadow contact"),
    "--shadow-softness": Trial("4", "--shadow contact"),
    "--harmonize": Trial("0"),
    "--light": Trial("200,30"),
    "--shadow": other("--shadow", "keep", "contact"),
    "--shadow-at": Trial("110,110"),
    "--shadow-mask": Trial("shade.png"),
    "--front-at": Trial("36,36"),
    "--back-at": Trial("36,36", "--along-at 36,36", refusal="two"),
    "--along-at": Trial("36,36"),
    "--source": Trial("0,50"),
    "--blend": Trial(refusal="no source"),
    "--feather": Trial("4"),
    "--fill": other("--fill", "patch", "lama"),
    "--fill-model": Trial("some/other", "--fill lama"),
    "--sample": Trial("shade.png"),
    "--plate": Trial("plate.png"),
    "--protect": Trial("stripe.png"),
    "--output": other("--output", "out/a.png", "out/b.png"),
    "--format": Trial("psd", "--output out"),
    "--review": Trial("out/review.html", "--output out"),
    "--workers": Trial("2", refusal="one photo"),
    "--seed": Trial("5"),
    "--samples": Trial("2"),
    "--changes": Trial("out/changes.png"),
    "--overwrite": Trial(given="--output out/taken.png", is_needed=True),
    "--engine": Trial(f"blobctrl {_TINY}"),
    "--metadata": Trial("none"),
    "--selector-model": _BAD_MODEL,
    "--detector-model": _BAD_MODEL,
    "--device": _BAD_MODEL,
}
_STAYING = {  # These grow or turn into the backpack.
    flag: Trial(value, "--rect 20,24,31,56")
    for flag, value in [
        ("--behind-at", "36,36"),
        ("--behind-box", "31,27,41,45"),
        ("--behind-find", "backpack"),
        ("--behind-mask", "backpack.png"),
    ]
}
_NO_CHANCE = "left to chance"
_FOLDERS = {"--output": other("--output", "out/a", "out/b")}
_TABLES = {
    "--output": other("--output", "out/a.csv", "out/b.csv"),
    "--overwrite": Trial(given="--output out/taken.csv", is_needed=True),
    "--steps": other("--steps", "3", "4"),
}
OWN = {
    "resize": {flag: Trial(one.value, f"{one.given} --scale 2") for flag, one in _STAYING.items()},
    "rotate": _STAYING,
    "replace": {flag: Trial(one.value, f"{one.given} --scale 3") for flag, one in _STAYING.items()},
    "duplicate": {
        "--seed": Trial("5", refusal=_NO_CHANCE),
        "--samples": Trial("2", refusal=_NO_CHANCE),
    },
    "heal": {"--engine": Trial(f"blobctrl {_TINY}", refusal="no engine draws")},
    "remove": {"--shadow": other("--shadow", "keep", "none")},
    "select": {
        "--invert": Trial(),
        "--not-at": Trial("36,36", "--find person --cutout out/b.png"),
        "--attached": Trial("none", "--find person --cutout out/b.png"),
        "--preview": Trial("out/preview.png"),
        "--cutout": Trial("out/cutout.png"),
        "--json": Trial(),
    },
    "apply": {
        "--optional": Trial(given="absent.json", is_needed=True),
        "--insist": Trial(given="inverted.json", is_needed=True),
    },
    "generate": _ENGINE
    | {"--size": other("--size", "64x64", "96x64"), "--format": Trial("psd", refusal="suffix")},
    "studio": {"--precision": Trial("banana", refusal="banana")},
    "curate": _FOLDERS
    | {
        "--shorter-side": Trial("9000", refusal="nothing was kept"),
        "--area": Trial("0.05,0.9"),
        "--least-variance": Trial("1", refusal="nothing was kept"),
        "--longest-side": Trial("16"),
        "--shard-size": Trial("2"),
        "--keep-border": Trial(),
        "--caption-model": _BAD_MODEL,
        "--images": Trial("scenes", refusal="--images"),
    },
    "train": _FOLDERS
    | {
        "--preset": Trial("banana", refusal="banana"),
        "--elements": Trial("2"),
        "--size": Trial("16"),
        "--start-from": Trial("scenes", refusal="scenes"),
        "--base-model": Trial("some/base", refusal="no base model"),
        "--features-model": Trial("some/dino", refusal="no DINOv2"),
        "--iterations": other("--iterations", "2", "3"),
        "--batch-size": other("--batch-size", "2", "3"),
        "--learning-rate": Trial("0.1"),
        "--identity-weight": Trial("9"),
        "--dropout": Trial("0.9"),
        "--precision": Trial("bfloat16"),
    },
    "bench build": _FOLDERS
    | {
        "--split": Trial("tuning"),
        **{
            flag: Trial(value, refusal="is for COCO data")
            for flag, value in {
                "--holes": "",
                "--cases": "5",
                "--op": "move",
                "--seed": "5",
                "--images": ".",
            }.items()
        },
    },
    "bench shrink": _FOLDERS | {"--side": other("--side", "32", "40")},
    "bench run": {
        "--engine": Trial("banana", refusal="banana"),
        "--skip": Trial("banana", refusal="banana"),
        "--results": Trial("scenes", refusal="holds no result"),
        "--fill": Trial("banana", refusal="banana"),
        "--fill-model": Trial("some/other", refusal="needs --fill"),
        "--dino-model": _BAD_MODEL,
    },
    "beta sample": _TABLES
    | {
        "--count": other("--count", "9", "8"),
        "--given": Trial("side=left"),
        "--label": Trial("a", refusal="for images"),
        "--guidance": Trial("2", refusal="for images"),
        "--pretrained": Trial("some/model", refusal="either"),
    },
    "beta score-rows": _TABLES
    | {"--steps": other("--steps", "8", "9")}
    | {flag: Trial("banana", refusal="banana") for flag in ("--decimal", "--dates")},
    "beta fill": _TABLES
    | {
        "--by": Trial("mean --draws 2"),
        "--draws": Trial("2", refusal="no effect on one draw"),
        "--decimal": Trial("banana", refusal="banana"),
        "--dates": Trial("banana", refusal="banana"),
    },
}
_SLOW = "Each run trains or scores for many seconds."
_SERVES = "It serves until it is stopped; tests/studio has it."
# By commands and flags.
UNSEEN = {
    ("*", "--verbose"): "It changes only messages; test_notes.py has it.",
    ("move, duplicate, resize, rotate", "--harmonize"): "It dims only what goes into shade;"
    " test_casting.py has it.",
    ("generate", "--offload --compile --ignore-keys"): "They change no pixel of a sound model.",
    ("doctor", "--download"): "It fetches every model; test_hub.py has it.",
    ("generate", "--plain-output"): "It acts on large pictures; test_windows.py has it.",
    ("demo", "--output"): "It draws five edits of real photos.",
    ("studio", "--model --base-model --offload --port --projects --browser"): _SERVES,
    ("curate", "--workers --ray"): "They say where the work is done, and change no result.",
    ("train", "--process"): _SLOW,
    ("train", "--dry-run"): "It writes nothing.",
    ("train", "--at-once --workers"): "They say how the work is shared out.",
    ("curate, train, bench run, beta fit", "--overwrite"): "It needs a finished run to replace.",
    ("bench run", "--output --control-cases --workers --seed"): _SLOW,
    (
        "bench ablate",
        "--output --dino-model --selector-model --skip --workers --seed --device --overwrite"
        " --model --base-model --precision --offload --prompt --negative-prompt --steps --guidance"
        " --head-start --reach --without-identity --only",
    ): "It shares most with `bench run`; test_ablations.py has the rest.",
    (
        "bench study",
        "--cases --results --answers --ratings --overwrite",
    ): "test_study.py has the runs that it needs.",
    (
        "beta fit",
        "--output --method --iterations --batch-size --learning-rate --precision --seed --eta"
        " --omega --pi --bounds --categorical --continuous --drop --identifier --rule --no-rule"
        " --pool-below --hold-out --decimal --dates --preset --size --augment --start-from",
    ): _SLOW,
    (
        "beta report",
        "--output --held-out --target --seed --decimal --dates --device --overwrite",
    ): _SLOW,
    ("beta score", "--fid --features-model --device"): "It needs a real network's features.",
    ("beta reproduce", "--output --method --iterations --samples --seed"): _SLOW,
    (
        "beta experiment",
        "--output --preset --train --pretrained --samples --steps --iterations --seed --seeds"
        " --store",
    ): _SLOW,
}
