"""Fitting a model to whatever is given, and loading one of either kind."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, TypeAdapter
from torch import nn

from blobsmith.beta.images.files import check_apart, read_images
from blobsmith.beta.images.model import ImageDescription, ImageModel
from blobsmith.beta.images.pictures import write_pictures
from blobsmith.beta.images.pixels import as_images, cropped_to
from blobsmith.beta.images.training import ImageSettings, fit_images, pretrained_model
from blobsmith.beta.storage import MODEL, read_model
from blobsmith.beta.tables.cells import Name
from blobsmith.beta.tables.description import TableDescription
from blobsmith.beta.tables.files import read_sheet
from blobsmith.beta.tables.migration import without_real_entities
from blobsmith.beta.tables.model import TableModel
from blobsmith.beta.tables.notation import Kind, Notation
from blobsmith.beta.tables.plot import plot_columns
from blobsmith.beta.tables.training import TableSettings, fit_table
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import check_writable, write_atomically
from blobsmith.models.devices import pick_float64_device
from blobsmith.progress import Progress, no_progress
from blobsmith.training.loop import processes
from blobsmith.validation import one_line_errors

Place: TypeAlias = str | PathLike[str]

_DESCRIPTION: TypeAdapter[TableDescription | ImageDescription] = TypeAdapter(
    Annotated[TableDescription | ImageDescription, Field(discriminator="kind")]
)
_PLOTTED_ROWS = 4000


def fit(
    data: pd.DataFrame | np.ndarray | Place | Sequence[Place],
    *,
    labels: ArrayLike | None = None,
    folder: Place | None = None,
    network: nn.Module | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> TableModel | ImageModel:
    """Train on a table, on an array of images, or on files of either.

    `settings` are the fields of `TableSettings` or `ImageSettings`; any other is refused.
    `folder` gets the model, pictures of it, and a checkpoint from which the same call resumes.
    `network` is trained in place of ours. `docs/research/beta-diffusion.md` describes it.
    """
    if isinstance(data, np.ndarray) and data.ndim == 2:
        data = pd.DataFrame(data)
    source = data if isinstance(data, pd.DataFrame | np.ndarray) else _paths(data)
    folder, progress = None if folder is None else Path(folder), progress or no_progress
    if folder and folder.is_dir():
        check_writable(folder / MODEL, overwrite=bool(settings.get("overwrite")))
    if isinstance(source, np.ndarray) or (isinstance(source, list) and _are_images(source)):
        with one_line_errors():
            for_images = ImageSettings(**settings)
        return _fit_images(source, labels, for_images, network, folder, progress)
    if labels is not None:
        raise BlobsmithError("labels are for images; in a table, make them a column")
    with one_line_errors():
        for_table = TableSettings(**settings)
    return _fit_table(source, for_table, network, folder, progress)


def pretrained(name: Place, *, device: str | None = None, **settings: Any) -> ImageModel:
    """A Gaussian model of pixels under the beta sampler, with a `method`, `eta` or `schedule`."""
    if unknown := settings.keys() - {"method", "eta", "schedule"}:
        raise BlobsmithError(f"{min(unknown)} has no meaning without training")
    with one_line_errors():
        asked, place = ImageSettings(**settings), pick_float64_device(device)
    model = pretrained_model(str(name), asked)
    model.backbone.to(place)
    model.diffusion.statistics.move_to(place)
    return model


def load(
    folder: Place, *, device: str | None = None, network: nn.Module | None = None
) -> TableModel | ImageModel:
    """A model that was fitted with a `network` needs one like it, to take the stored weights."""
    stored, place = read_model(Path(folder)), pick_float64_device(device)
    try:
        with one_line_errors():
            description = _DESCRIPTION.validate_python(stored.description)
        if isinstance(description, TableDescription):
            model = TableModel.restored(description, stored, place, network)
            return model if stored.format > 2 else without_real_entities(model)
        return ImageModel.restored(description, stored, place, network)
    except (KeyError, RuntimeError, ValueError) as error:
        raise BlobsmithError(f"{Path(folder, MODEL)} is damaged: {first_line(error)}") from error


def _fit_table(
    source: pd.DataFrame | list[Path],
    asked: TableSettings,
    network: nn.Module | None,
    folder: Path | None,
    progress: Progress,
) -> TableModel:
    if isinstance(source, pd.DataFrame):
        table, notation = source, Notation()
    else:
        kinds: dict[Name, Kind] = dict.fromkeys((*asked.bounds, *asked.continuous), "numbers")
        kinds |= dict.fromkeys((*asked.categorical, *asked.drop, *asked.identifier), "text")
        sheet = read_sheet(source[0], asked.decimal, asked.dates, kinds.get)
        table, notation = sheet.rows, sheet.notation
    with _or_temporary(folder) as place:
        model = fit_table(table, notation, asked, network, place, progress)
    if folder and processes().is_main_process:
        model.save(folder, overwrite=True)
        schema = model.description.table
        count = min(len(table), _PLOTTED_ROWS) if schema.unique else _PLOTTED_ROWS
        both = table, model.sample(count, seed=0, progress=progress)
        write_atomically(folder / "columns.png", plot_columns(*map(schema.shown, both)))
    return model


def _fit_images(
    source: np.ndarray | list[Path],
    labels: ArrayLike | None,
    asked: ImageSettings,
    network: nn.Module | None,
    folder: Path | None,
    progress: Progress,
) -> ImageModel:
    size = (asked.size, asked.size) if asked.size else None
    if isinstance(source, list):
        if folder:
            check_apart(folder, source)
        images, classes = read_images(source, size, progress)
    else:
        images, classes = cropped_to(as_images(source), size) if size else as_images(source), None
    classes = classes if labels is None else np.array(np.asarray(labels).tolist())
    with _or_temporary(folder) as place:
        model = fit_images(images, classes, asked, network, place, progress)
    if folder and processes().is_main_process:
        model.save(folder, overwrite=True)
        write_pictures(model, images, folder, progress)
    return model


def _paths(data: Place | Sequence[Place]) -> list[Path]:
    places = data if isinstance(data, list | tuple) and data else [data]
    if not all(isinstance(place, str | PathLike) for place in places):
        raise BlobsmithError("the data must be a DataFrame, a NumPy array of images, or paths")
    paths = [Path(place) for place in places]  # type: ignore[arg-type]
    if missing := [path for path in paths if not path.exists()]:
        raise BlobsmithError(f"there is no {missing[0]}")
    if len(paths) > 1 and not _are_images(paths):
        raise BlobsmithError("name one table, or any number of folders and .npz files of images")
    return paths


def _are_images(paths: list[Path]) -> bool:
    return all(path.is_dir() or path.suffix.lower() == ".npz" for path in paths)


@contextmanager
def _or_temporary(folder: Path | None) -> Iterator[Path]:
    with TemporaryDirectory() as temporary:
        yield folder or Path(temporary)
