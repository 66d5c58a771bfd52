"""Means over scenes with their intervals, and who did worst where."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from blobsmith.bench.metrics.card import Scores
from blobsmith.bench.report.columns import NOT_COMPUTED, PLACING_COLUMNS, Column
from blobsmith.bench.scenes import mean_over_scenes, paired_difference


def estimates(
    columns: Sequence[Column],
    outcomes: Mapping[str, Scores],
    reference: Mapping[str, Scores] | None,
    scene_of: Mapping[str, str],
    absent: set[str],
) -> dict[str, Any]:
    """One method's, on the cases in `scene_of`. `reference` holds the first method's outcomes."""

    def scores(of: Mapping[str, Scores], key: str) -> dict[str, Any]:
        return {case: of[case][key] for case in scene_of if key in of.get(case, ())}

    figures: dict[str, Any] = {
        "cases": len(outcomes.keys() & scene_of.keys()),
        "failed": len(scores(outcomes, "error")),
    }
    for column in columns:
        if column.metric in absent:
            figures[column.key] = NOT_COMPUTED
        elif own := scores(outcomes, column.key):
            figures[column.key] = asdict(mean_over_scenes(own, scene_of))
            if gap := paired_difference(own, scores(reference or {}, column.key), scene_of):
                figures[column.key]["difference"] = asdict(gap)
    return figures


def placing_table(methods: Mapping[str, Any]) -> str:
    """The first method's means, and the others' differences from them, with 95% intervals."""

    def cell(figure: Any, digits: int) -> str:
        if not isinstance(figure, dict):
            return "–"
        shown, sign = (figure["difference"], "+") if "difference" in figure else (figure, "")
        reach = "" if shown["high"] is None else f" ± {shown['high'] - shown['mean']:.{digits}f}"
        return f"{shown['mean']:{sign}.{digits}f}{reach}"

    rows = [["", *(column.title for column in PLACING_COLUMNS)]] + [
        [name, *(cell(method["placing"].get(one.key), one.digits) for one in PLACING_COLUMNS)]
        for name, method in methods.items()
    ]
    return "\n".join("".join(f"{text:18}" for text in row).rstrip() for row in rows)


def worst_first(outcomes: Mapping[str, Scores]) -> list[str]:
    """Failures, then by distance from the truth, then by shadow left and harm done."""

    def merit(case: str) -> tuple[float, ...]:
        scores = outcomes[case]
        return (
            "error" not in scores,
            -scores.get("distance", 0),
            scores.get("true_psnr", 0),
            scores.get("cleared", 1) - scores.get("harm", 0),
        )

    return sorted(outcomes, key=merit)
