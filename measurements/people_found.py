"""Whom `--find people --all` takes, and what else."""

from collections.abc import Sequence

from blobsmith.edits.selection import NotThereError, Selection
from blobsmith.geometry import Region, shared, union
from blobsmith.notes import log
from blobsmith.photo import Photo
from blobsmith.selection.selector import Selector
from measurements import coco
from measurements.selection import photos_asked_for, with_error

_SHORTEST = 30  # Pixels.


def judged(photo: coco.LabelledPhoto, matches: Sequence[Region]) -> tuple[list[bool], list[bool]]:
    """Whether each person is mostly taken, and whether each match lies mostly on no person."""
    labels = photo.entry.labels()
    people = [(is_crowd, Region.of(mask)) for name, is_crowd, mask in labels if name == "person"]
    taken, anyone = union(matches), union(one for _, one in people)
    tall = [one for is_crowd, one in people if not is_crowd and one.box.height > _SHORTEST]
    return (
        [shared(one, taken) > one.area / 2 for one in tall],
        [shared(match, anyone) < match.area / 2 for match in matches],
    )


def matches_in(photo: coco.LabelledPhoto) -> Sequence[Region]:
    everyone = Selection(find="people", all=True, attached="none")
    try:
        return Selector().pick(Photo(photo.pixels()), everyone).matches
    except NotThereError:
        return ()


def main() -> None:
    log.disabled = True
    verdicts = [judged(photo, matches_in(photo)) for photo in photos_asked_for(__doc__)]
    print("| | Count | Share |\n|---|---|---|")
    for index, name in enumerate(("People who are taken", "Matches that are no labelled person")):
        values = [value for verdict in verdicts for value in verdict[index]]
        print(f"| {name} | {sum(values)} of {len(values)} | {with_error(values)} |")


if __name__ == "__main__":
    main()
