"""Draw what is not yet drawn, then measure what is not yet measured."""

import json
import math
from dataclasses import dataclass, field

import numpy as np

from blobsmith.arrays import Srgb, digest
from blobsmith.bench.cases import Case
from blobsmith.bench.methods import Method
from blobsmith.bench.metrics.card import Scores
from blobsmith.bench.metrics.panel import Panel
from blobsmith.bench.metrics.quality import FID
from blobsmith.bench.store import Record, Store
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.notes import note
from blobsmith.parallel import for_each
from blobsmith.progress import Progress, no_progress

_WHOLE_SET = ".set"  # Names the record of a method's FID. No case's name starts with a dot.


@dataclass
class Row:
    method: Method
    records: dict[str, Record] = field(default_factory=dict)  # By the cases' names.
    fid: float | None = None


def run_bench(
    cases: list[Case],
    methods: list[Method],
    panel: Panel,
    store: Store,
    *,
    workers: int = 1,
    progress: Progress = no_progress,
) -> list[Row]:
    rows = [Row(method) for method in methods]
    for row in rows:  # One at a time, because it is timed.
        for index, case in enumerate(cases):
            progress(f"Editing: {row.method.name}", index / len(cases))
            if row.method.covers(case):
                row.records[case.name] = _draw(row.method, case, store)

    scored: list[Case] = []

    def score(case: Case) -> None:
        _measure(case, rows, panel, store)
        scored.append(case)
        progress(f"Scored {len(scored)} of {len(cases)} cases", len(scored) / len(cases))

    progress("Scoring", 0)
    for_each(score, cases, threads=workers)
    for index, row in enumerate(rows):
        progress("Comparing the sets", index / len(rows))
        row.fid = _fid(row, cases, panel, store)
    return rows


def _draw(method: Method, case: Case, store: Store) -> Record:
    inputs = digest(case.content, json.dumps(method.settings), method.inputs(case))
    old = store.recall(method, case.name, inputs) if store.has_picture(method, case.name) else None
    if old and old.code == method.code:
        return old
    try:
        attempt = method.attempt(case)
    except Exception as error:  # However a method fails, that is its result.
        return _failed(Record(inputs=inputs), method, case, error)
    record = Record.model_validate({"inputs": inputs, "code": method.code, **attempt.times})
    if old and _is_stored(attempt.picture, method, case, store):
        record.measured = old.measured
    else:
        store.forget(method, case.name)  # Or an interruption would leave its scores in force.
        store.forget(method, _WHOLE_SET)
        store.keep_picture(method, case.name, attempt.picture)
    store.keep(method, case.name, record)
    return record


def _is_stored(picture: Srgb, method: Method, case: Case, store: Store) -> bool:
    try:
        return np.array_equal(picture, store.picture(method, case.name))
    except BlobsmithError:
        return False


def _measure(case: Case, rows: list[Row], panel: Panel, store: Store) -> None:
    task = case.open()
    for row in rows:
        if (record := row.records.get(case.name)) is None or record.error:
            continue
        cards = panel.cards_for(case, without=row.method.skips)
        if not (missing := [card for card in cards if card.key not in record.measured]):
            continue
        try:
            result = store.picture(row.method, case.name)
            for card in missing:
                record.measured[card.key] = _finite(card.name, panel.measures[card](task, result))
        except BlobsmithError as error:
            _failed(record, row.method, case, error)
        store.keep(row.method, case.name, record)


def _fid(row: Row, cases: list[Case], panel: Panel, store: Store) -> float | None:
    edits = {case.name for case in cases if not case.answers}
    done = {
        name: one.inputs for name, one in row.records.items() if name in edits and not one.error
    }
    if panel.fid is None or len(done) < 2:
        return None
    inputs = digest(done, FID.key)
    if not (record := store.recall(row.method, _WHOLE_SET, inputs)):
        pairs = (
            (case.open().photo, store.picture(row.method, case.name))
            for case in cases
            if case.name in done
        )
        record = Record(inputs=inputs, measured={FID.key: {"fid": panel.fid(pairs)}})
        store.keep(row.method, _WHOLE_SET, record)
    return record.measured[FID.key]["fid"]


def _finite(metric: str, scores: Scores) -> Scores:
    if any(isinstance(score, float) and not math.isfinite(score) for score in scores.values()):
        raise BlobsmithError(f"{metric} returned NaN")
    return scores


def _failed(record: Record, method: Method, case: Case, error: Exception) -> Record:
    record.error = first_line(error)
    note(f"{method.name} failed on {case.name}: {record.error}")
    return record
