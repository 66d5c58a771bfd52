"""Cases from a folder of pairs: photos with a clean plate, or with a labelled shadow."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter

from blobsmith.arrays import Mask, Pixels, resize
from blobsmith.bench import cases
from blobsmith.bench.builders.output import MAX_CASES, drafting, write_answered_case
from blobsmith.bench.scenes import Split, in_split
from blobsmith.errors import BlobsmithError, blaming
from blobsmith.geometry import Box
from blobsmith.notes import note
from blobsmith.photo import read_photo
from blobsmith.photo.folders import pictures_in
from blobsmith.progress import Progress, no_progress
from blobsmith.selection.masks import read_mask
from blobsmith.validation import one_line_errors

_INDEX = "cases.json"
_ROLES = {  # What a pair's picture is called, without its suffix, and what the case calls it.
    "photo": cases.PHOTO,
    "mask": cases.MASK,
    "thing": cases.MASK,
    "clean": cases.TRUTH,
    "shadow": cases.SHADOW,
    "ignore": cases.IGNORE,
}


class _Listing(BaseModel, coerce_numbers_to_str=True, str_strip_whitespace=True):
    """A pair's entry in the index. Any other keys are its owner's business."""

    id: str
    scene: cases.Text = ""
    credit: str = Field(default="", max_length=900)
    licence: str = Field(default="", max_length=900)


def holds_pairs(source: Path) -> bool:
    return any(path.stem.lower() == "photo" for path in source.glob("[!.]*/*"))


def build_pairs(
    source: Path, output: Path, *, split: Split = "all", progress: Progress = no_progress
) -> int:
    """A removal for each folder of `source` that is in `split`. Returns how many there are."""
    listings = [one for one in _listings(source) if in_split(one.scene or one.id, split)]
    if not listings:
        raise BlobsmithError(f"{source} has no pair for --split {split}")
    if len(listings) > MAX_CASES:
        raise BlobsmithError(f"{source} has {len(listings)} pairs, above the limit of {MAX_CASES}")
    with drafting(output) as draft:
        for index, listing in enumerate(listings):
            progress("Making cases", index / len(listings))
            try:
                _convert(source / listing.id, listing, draft / listing.id)
            except BlobsmithError as error:  # Skipping it would quietly change the scores.
                raise BlobsmithError(f"the pair {listing.id}: {error}") from error
    return len(listings)


def _listings(source: Path) -> list[_Listing]:
    names = [folder.name for folder in sorted(source.glob("[!.]*/")) if _files_by_role(folder)]
    listed = _read_index(source / _INDEX) if (source / _INDEX).exists() else {}
    if listed and (unlisted := [name for name in names if name not in listed]):
        note(f"{_INDEX} does not list {', '.join(unlisted)}, so each is a scene of its own")
    if absent := [name for name in listed if name not in names]:
        note(f"{_INDEX} lists {', '.join(absent)}, with no pictures, so the set is smaller")
    return [listed.get(name) or _Listing(id=name) for name in names]


def _read_index(path: Path) -> dict[str, _Listing]:
    with blaming(f"cannot read {path}"), one_line_errors():
        listings = TypeAdapter(list[_Listing]).validate_python(json.loads(path.read_bytes()))
    if twice := [name for name, count in Counter(one.id for one in listings).items() if count > 1]:
        raise BlobsmithError(f"{path} lists {twice[0]} twice; keep one entry")
    return {listing.id: listing for listing in listings}


def _files_by_role(folder: Path) -> dict[str, list[Path]]:
    files = defaultdict[str, list[Path]](list)
    for path in pictures_in(folder, skips=lambda below: below != folder):
        if role := _ROLES.get(path.stem.lower()):
            files[role].append(folder / path)
    return files


def _convert(pair: Path, listing: _Listing, folder: Path) -> None:
    files = _files_by_role(pair)
    if not (cases.PHOTO in files and cases.MASK in files and files.keys() & cases.ANSWERS):
        raise BlobsmithError("it needs pictures named photo, mask (or thing), and clean or shadow")
    if rivals := next((paths for paths in files.values() if len(paths) > 1), None):
        raise BlobsmithError(f"it has both {rivals[0].name} and {rivals[1].name}; keep one")
    pictures = _read_pictures({role: path for role, [path] in files.items()})
    origin = "; ".join(filter(None, [listing.credit, listing.licence]))
    scene = listing.scene or listing.id
    write_answered_case(
        folder, pictures, {}, description="Remove the marked thing.", scene=scene, origin=origin
    )
    cases.open_case(folder)


def _read_pictures(files: dict[str, Path]) -> dict[str, Pixels]:
    """All at the photo's size, once that is shrunk to fit a case."""
    photo = read_photo(files[cases.PHOTO])
    pictures = {cases.PHOTO: photo.srgb(cases.SIDES[-1])}
    if cases.TRUTH in files:
        plate = read_photo(files[cases.TRUTH])
        cases.check_size(files[cases.TRUTH], plate.box, photo.box)
        pictures[cases.TRUTH] = plate.srgb(cases.SIDES[-1])
    for role in files.keys() - pictures.keys():
        if role == cases.IGNORE and not read_photo(files[role]).srgb().any():
            continue  # Unlike the other masks, it may well be all black.
        mask = _shrunk(read_mask(files[role], photo.box), Box.of(pictures[cases.PHOTO]))
        if not mask.any():
            raise BlobsmithError(f"{files[role].name} marks too little to survive shrinking")
        pictures[role] = mask
    return pictures


def _shrunk(mask: Mask, frame: Box) -> Mask:
    return resize(mask[..., None] * np.uint8(255), frame.width, frame.height)[..., 0] > 127
