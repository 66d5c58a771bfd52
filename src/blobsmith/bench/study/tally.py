"""From raters' answers to each method's share of their preferences, or its mean rating."""

import json
from itertools import starmap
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


class Rating(NamedTuple):
    mean: float
    low: float
    high: float
    answers: int


class Tally(NamedTuple):
    """By criterion, and then by method. A study gives one of the two."""

    preferences: dict[Criterion, dict[str, Preference]]
    ratings: dict[Criterion, dict[str, Rating]]


def tally(folder: Path, places: list[Path]) -> Tally:
    """Each place is a file of answers, or a folder of them."""
    key = Key.read(folder / KEY)
    raters, found = _raters(key, places), Tally({}, {})
    methods = sorted({method for order in key.cases.values() for method in order})
    for criterion in CRITERIA:
        if (votes := _votes(key, raters, methods, criterion)).any():
            found.preferences[criterion] = dict(zip(methods, preferences_of(votes), strict=True))
        if (scores := _scores(key, raters, methods, criterion)).any():
            found.ratings[criterion] = dict(
                zip(methods, starmap(Rating, _means(scores)), strict=True)
            )
    if not any(found):
        raise BlobsmithError("found no answers there")
    stored = {"format": FORMAT, "raters": len(raters)} | {
        kind: {
            criterion: {method: one._asdict() for method, one in own.items()}
            for criterion, own in figures.items()
        }
        for kind, figures in found._asdict().items()
        if figures
    }
    write_atomically(folder / PREFERENCES, json.dumps(stored, indent=1).encode())
    return found


def _raters(key: Key, places: list[Path]) -> list[Answers]:
    """Of several files from one rater, the fullest counts."""
    paths = [
        path
        for place in places
        for path in (sorted(place.glob("[!.]*.json")) if place.is_dir() else [place])
        if path.name not in (KEY, PREFERENCES)
    ]
    files = [_checked(Answers.read(path), key, path) for path in paths]
    files.sort(
        key=lambda one: sum(map(len, one.choices.values())) + sum(map(len, one.ratings.values()))
    )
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
    for case, ratings in answers.ratings.items():
        if case not in key.cases or {*map(len, ratings.values())} - {len(key.cases[case])}:
            raise BlobsmithError(f"{path} rates other pictures of {case!r} than the study has")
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


def _scores(
    key: Key, raters: list[Answers], methods: list[str], criterion: Criterion
) -> Float[np.ndarray, "raters cases methods"]:
    """Zero where a rater has not answered."""
    scores = np.zeros((len(raters), len(key.cases), len(methods)))
    for own, rater in zip(scores, raters, strict=True):
        for score, (case, order) in zip(own, key.cases.items(), strict=True):
            if ratings := rater.ratings.get(case, {}).get(criterion):
                score[[*map(methods.index, order)]] = ratings
    return scores


def preferences_of(votes: Float[np.ndarray, "raters cases methods"]) -> list[Preference]:
    return [*starmap(Preference, _means(votes))]


def _means(
    given: Float[np.ndarray, "raters cases methods"],
) -> list[tuple[float, float, float, int]]:
    """Raters and cases are both resampled (Owen 2007): neither's answers are independent."""
    rng, is_answered = np.random.default_rng(0), given.any(axis=2, keepdims=True)
    raters, cases = (rng.multinomial(n, np.ones(n) / n, _RESAMPLES) for n in given.shape[:2])
    sums, counts = (
        np.einsum("sr,sc,rcm->sm", raters, cases, one, optimize=True)
        for one in (given, is_answered.astype(float))
    )
    has_any, count = counts[:, 0] > 0, int(is_answered.sum())
    lows, highs = np.quantile(sums[has_any] / counts[has_any], [0.025, 0.975], axis=0)
    rows = np.column_stack([given.sum(axis=(0, 1)) / count, lows, highs]).tolist()
    return [(mean, low, high, count) for mean, low, high in rows]
