"""From raters' answers to each method's share of their preferences."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from blobsmith.bench.study.key import CRITERIA, FORMAT, KEY, PREFERENCES, Answers, Criterion, Key
from blobsmith.errors import BlobsmithError
from blobsmith.files import write_atomically
from blobsmith.notes import note

_RESAMPLES = 2000


class Preference(NamedTuple):
    share: float
    low: float  # Of its 95% interval.
    high: float
    answers: int


def tally(folder: Path, places: list[Path]) -> dict[Criterion, dict[str, Preference]]:
    """Each place is a file of answers, or a folder of them."""
    key = Key.read(folder / KEY)
    raters = _raters(key, places)
    methods = sorted({method for order in key.cases.values() for method in order})
    preferences = {}
    for criterion in CRITERIA:
        if (votes := _votes(key, raters, methods, criterion)).any():
            preferences[criterion] = dict(zip(methods, preferences_of(votes), strict=True))
    if not preferences:
        raise BlobsmithError("found no answers there")
    figures = {
        criterion: {method: one._asdict() for method, one in own.items()}
        for criterion, own in preferences.items()
    }
    stored = {"format": FORMAT, "raters": len(raters), "preferences": figures}
    write_atomically(folder / PREFERENCES, json.dumps(stored, indent=1).encode())
    return preferences


def _raters(key: Key, places: list[Path]) -> list[Answers]:
    """Of several files from one rater, the fullest counts."""
    paths = [
        path
        for place in places
        for path in (sorted(place.glob("[!.]*.json")) if place.is_dir() else [place])
        if path.name not in (KEY, PREFERENCES)
    ]
    files = [_checked(Answers.read(path), key, path) for path in paths]
    files.sort(key=lambda one: sum(map(len, one.choices.values())))
    raters = {one.rater: one for one in files}
    if repeated := len(files) - len(raters):
        note(f"left out {repeated} of the files, whose raters also sent another")
    if len(raters) == 1:
        note("with one rater, the intervals say nothing of how other people would choose")
    return [*raters.values()]


def _checked(answers: Answers, key: Key, path: Path) -> Answers:
    if answers.study != key.study:
        raise BlobsmithError(f"{path} answers another study")
    for case, choices in answers.choices.items():
        if case not in key.cases or {*choices.values()} - {"tie", *range(len(key.cases[case]))}:
            raise BlobsmithError(f"{path} names a picture of {case!r} that the study lacks")
    return answers


def _votes(
    key: Key, raters: list[Answers], methods: list[str], criterion: Criterion
) -> Float[np.ndarray, "raters cases methods"]:
    """A tie is shared among all the methods."""
    votes = np.zeros((len(raters), len(key.cases), len(methods)))
    for own, rater in zip(votes, raters, strict=True):
        for vote, (case, order) in zip(own, key.cases.items(), strict=True):
            if (choice := rater.choices.get(case, {}).get(criterion)) == "tie":
                vote[:] = 1 / len(methods)
            elif isinstance(choice, int):
                vote[methods.index(order[choice])] = 1
    return votes


def preferences_of(votes: Float[np.ndarray, "raters cases methods"]) -> list[Preference]:
    """Raters and cases are both resampled (Owen 2007): neither's answers are independent."""
    rng = np.random.default_rng(0)
    raters, cases = (rng.multinomial(n, np.ones(n) / n, _RESAMPLES) for n in votes.shape[:2])
    sums = np.einsum("sr,sc,rcm->sm", raters, cases, votes, optimize=True)
    sums = sums[sums.any(axis=1)]
    lows, highs = np.quantile(sums / sums.sum(axis=1, keepdims=True), [0.025, 0.975], axis=0)
    rows = np.column_stack([votes.sum(axis=(0, 1)) / votes.sum(), lows, highs]).tolist()
    return [Preference(share, low, high, round(votes.sum())) for share, low, high in rows]
