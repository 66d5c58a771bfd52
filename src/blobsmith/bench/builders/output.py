"""What all builders write. A benchmark's folder appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from blobsmith.arrays import Pixels
from blobsmith.bench import cases
from blobsmith.bench.ellipses import rounded
from blobsmith.blobs.fit import fit_blob
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import make_folder
from blobsmith.geometry import Region

MAX_CASES = 1000


@contextmanager
def drafting(output: Path) -> Iterator[Path]:
    """A folder to write cases in, which becomes `output` if all goes well."""
    try:
        if output.exists() and (not output.is_dir() or any(output.iterdir())):
            raise BlobsmithError(f"{output} exists; choose a new or empty folder")
        output = output.resolve()
        make_folder(output.parent)
        with TemporaryDirectory(prefix=".", suffix=".partial", dir=output.parent) as scratch:
            yield (draft := Path(scratch, "bench"))
            draft.replace(output)
    except OSError as error:
        raise BlobsmithError(f"cannot write {output}: {first_line(error)}") from error


def write_answered_case(
    folder: Path, pictures: dict[str, Pixels], options: dict[str, str], **about: Any
) -> None:
    """The removal of what `pictures[cases.MASK]` marks. `about` goes into its brief."""
    about["source"] = rounded(fit_blob(Region.of(pictures[cases.MASK])))
    edit = {"op": "remove", "select": {"mask": cases.MASK}, **options}
    cases.write_case(folder, cases.Brief(op="remove", **about), edit, pictures)
