"""Edits that are wrong on purpose. They show, in every report, that the metrics can tell."""

from dataclasses import replace

from blobsmith.bench.cases import OPERATIONS, Case
from blobsmith.bench.cut_and_paste import cut_and_paste, misplaced, pasting_digest
from blobsmith.bench.methods import Attempt, Method


def controls(cases: list[Case], per_operation: int | None = None) -> list[Method]:
    """On the first cases of each operation, or on all. One that suits no case is left out."""
    edits = [case for case in cases if not case.answers]
    chosen = {
        case.name
        for op in OPERATIONS
        for case in [case for case in cases if case.brief.op == op][:per_operation]
    }

    def is_placed(case: Case) -> bool:
        return case.name in chosen and case.brief.target is not None

    def decoy(case: Case) -> Case:
        """The next case whose element is of another kind, or failing that simply the next."""
        after = edits.index(case) + 1
        others = edits[after:] + edits[: after - 1]
        return min(others, key=lambda other: other.brief.kind == case.brief.kind)

    def swapped(case: Case) -> Attempt:
        return Attempt(cut_and_paste(replace(case.open(), element=decoy(case).open().element)))

    methods = [
        Method(
            name="nothing",
            settings={"control": "the photo as it was; it should not count as placed or gone"},
            attempt=lambda case: Attempt(case.open().photo),
            covers=lambda case: case.name in chosen,
        ),
        Method(
            name="wrong-place",
            settings={"control": "pasted in the farthest corner; it should not count as placed"},
            attempt=lambda case: Attempt(cut_and_paste(misplaced(case.open()))),
            covers=is_placed,
        ),
        Method(
            name="wrong-element",
            settings={"control": "another case's element on the target; it should not be the same"},
            attempt=swapped,
            inputs=lambda case: decoy(case).content,
            covers=lambda case: is_placed(case) and len(edits) > 1,
            skips=("grounding",),  # The slowest metric, and the place is right.
        ),
    ]
    suited = [method for method in methods if any(map(method.covers, cases))]
    return [replace(method, code=pasting_digest(), is_control=True) for method in suited]
