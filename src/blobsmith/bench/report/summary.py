"""The report as plain data. The page shows nothing that is not in here, but for the pictures."""

import os
import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from blobsmith.arrays import digest
from blobsmith.bench.cases import OPERATIONS, Case, Operation
from blobsmith.bench.metrics.card import Card, Scores
from blobsmith.bench.metrics.panel import Panel
from blobsmith.bench.report.columns import (
    COLUMNS,
    KNOWN_COLUMNS,
    NOT_COMPUTED,
    PLACING_COLUMNS,
    VERDICTS,
)
from blobsmith.bench.report.estimates import estimates, worst_first
from blobsmith.bench.run import Row
from blobsmith.bench.store import Record

FORMAT = 1


def summarise(cases: list[Case], rows: list[Row], panel: Panel) -> dict[str, Any]:
    absent = {card.name for card in panel.cards if card.not_computed}
    methods = {row.method.name: _method(row, cases, panel, absent) for row in rows}
    outcomes = {name: method["cases"] for name, method in methods.items()}
    summary: dict[str, Any] = {
        "format": FORMAT,
        "blobsmith": version("blobsmith"),
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        "bench": digest(*(case.content for case in cases)),
        "metrics": [asdict(card) for card in panel.cards],
        "verdicts": {verdict.key: verdict.rule for verdict in VERDICTS},
        "methods": methods,
        "cases": {case.name: case.brief.model_dump(exclude={"format"}) for case in cases},
    }
    first = rows[0].method.name
    answered = {case.name: case.scene for case in cases if case.answers}
    placing = {case.name: case.scene for case in cases if case.brief.target}
    for key, columns, scene_of in [
        ("known", KNOWN_COLUMNS, answered),
        ("placing", PLACING_COLUMNS, placing),
    ]:
        for name, own in outcomes.items():
            if own.keys() & scene_of.keys():
                reference = None if name == first else outcomes[first]
                methods[name][key] = estimates(columns, own, reference, scene_of, absent)
                summary[key] = {"scenes": len(set(scene_of.values())), "reference": first}
    if answered:
        # Its faults are the ones that can be mended here.
        ranked_by = next((row.method.name for row in rows if row.method.is_engine), first)
        order = worst_first({name: outcomes[ranked_by][name] for name in answered})
        summary["known"] |= {"ranked_by": ranked_by, "worst_first": order}
    return summary


def _method(row: Row, cases: list[Case], panel: Panel, absent: set[str]) -> dict[str, Any]:
    outcomes = {
        case.name: _outcome(record, case.brief.op, panel.cards_for(case, without=row.method.skips))
        for case in cases
        if (record := row.records.get(case.name))
    }
    ops = {case.name: case.brief.op for case in cases}
    groups = {op: [one for name, one in outcomes.items() if ops[name] == op] for op in OPERATIONS}
    overall = _figures(list(outcomes.values()), absent)
    return {
        "control": row.method.is_control,
        "settings": row.method.settings,
        "overall": overall if row.fid is None else overall | {"fid": row.fid},
        "operations": {op: _figures(group, absent) for op, group in groups.items() if group},
        "cases": outcomes,
    }


def _outcome(record: Record, op: Operation, cards: list[Card]) -> Scores:
    computed = {card.name for card in cards}
    verdicts = [one for one in VERDICTS if one.metric in computed and op in one.operations]
    if record.error:
        return {"error": record.error} | {verdict.key: False for verdict in verdicts}
    scores = record.model_dump(include={"seconds", "cpu_seconds"}, exclude_none=True)
    for card in cards:
        scores |= record.measured[card.key]
    return scores | {verdict.key: verdict.holds(scores) for verdict in verdicts}


def _figures(outcomes: list[Scores], absent: set[str]) -> dict[str, Any]:
    def values_of(key: str) -> list[Any]:
        return [outcome[key] for outcome in outcomes if key in outcome]

    figures: dict[str, Any] = {"cases": len(outcomes), "failed": len(values_of("error"))}
    for verdict in VERDICTS:
        if verdict.metric in absent:
            figures[verdict.key] = NOT_COMPUTED
        elif passes := values_of(verdict.key):
            figures[verdict.key] = {"passed": sum(passes), "of": len(passes)}
    for column in COLUMNS:
        if column.metric in absent:
            figures[column.key] = NOT_COMPUTED
        elif values := values_of(column.key):
            figures[column.key] = column.average(values)
    return figures
