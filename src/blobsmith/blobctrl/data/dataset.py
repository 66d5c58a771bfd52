"""A curated dataset: WebDataset shards, each with an index that gives random access."""

import io
import json
import tarfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image

from blobsmith.arrays import Mask, Srgb, digest
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import atomic_file, check_format, read_json, write_atomically

FORMAT = 1
MANIFEST, RULES = "dataset.json", "curation.json"  # Written last, and first.
_JPEG_QUALITY = 95


@dataclass(frozen=True, eq=False)
class Instance:
    mask: Mask
    ellipse: Ellipse
    name: str = ""

    @property
    def gaussian(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance, with x and y divided by the photo's width and height."""
        sides = np.array(self.mask.shape[::-1])
        return self.ellipse.centre / sides, self.ellipse.covariance / np.outer(sides, sides)


@dataclass(frozen=True, eq=False)
class Sample:
    """A photo with its elements."""

    source: str
    image: Srgb
    instances: list[Instance]
    caption: str = ""
    is_lossy: bool = False  # Then storing it without loss would be a waste.

    def members(self) -> dict[str, bytes]:
        """By their suffixes. The JSON comes first, so that a reader knows how many follow."""
        elements = [
            {"name": one.name, "ellipse": astuple(one.ellipse)}
            | dict(zip(("mean", "covariance"), map(np.ndarray.tolist, one.gaussian), strict=True))
            for one in self.instances
        ]
        about = {"source": self.source, "caption": self.caption, "elements": elements}
        image = {"jpg" if self.is_lossy else "png": _encoded(self.image, self.is_lossy)}
        masks = {f"mask{n}.png": _encoded(one.mask, False) for n, one in enumerate(self.instances)}
        return {"json": json.dumps(about).encode()} | image | masks

    @classmethod
    def read(cls, tar: Any) -> Self:
        """From where the tar now stands."""

        def member() -> io.BytesIO:
            return io.BytesIO(tar.extractfile(tar.next()).read())

        about, image = json.load(member()), Image.open(member(), formats=("JPEG", "PNG"))
        instances = [
            Instance(
                np.asarray(Image.open(member(), formats=("PNG",))) != 0,
                Ellipse(*element["ellipse"]),
                element["name"],
            )
            for element in about["elements"]
        ]
        pixels = np.asarray(image.convert("RGB"))
        return cls(about["source"], pixels, instances, about["caption"], image.format == "JPEG")


def shard_path(folder: Path, number: int) -> Path:
    return folder / f"shard-{number:06}.tar"


def write_shard(folder: Path, number: int, samples: Iterable[Sample]) -> list[int]:
    """Returns where each sample starts. The same samples give the same bytes."""
    offsets: list[int] = []
    with atomic_file(shard_path(folder, number)) as file, tarfile.open(None, "w", file) as tar:
        for sample in samples:
            key = f"{number:06}-{len(offsets):06}"
            offsets.append(file.tell())
            for suffix, data in sample.members().items():
                entry = tarfile.TarInfo(f"{key}.{suffix}")
                entry.size = len(data)
                tar.addfile(entry, io.BytesIO(data))
    return offsets


def read_sample(folder: Path, shard: int, offset: int) -> Sample:
    path = shard_path(folder, shard)
    try:
        with path.open("rb") as file:
            file.seek(offset)
            with tarfile.open(None, "r:", file) as tar:
                return Sample.read(tar)
    except (OSError, ValueError, KeyError, AttributeError, tarfile.TarError) as error:
        raise BlobsmithError(f"cannot read {path} ({first_line(error)}); curate again") from error


def index_path(folder: Path, number: int) -> Path:
    return shard_path(folder, number).with_suffix(".json")


def write_manifest(folder: Path, shards: int, counts: Counter[str]) -> None:
    manifest = {"format": FORMAT, "shards": shards, "counts": counts}
    write_atomically(folder / MANIFEST, json.dumps(manifest, indent=1).encode())


class Dataset:
    def __init__(self, folder: Path) -> None:
        if not (folder / MANIFEST).is_file():
            raise BlobsmithError(
                f"{folder} has no {MANIFEST}; name a folder that `curate` finished"
            )
        manifest = read_json(folder / MANIFEST)
        check_format(folder, manifest.get("format"), FORMAT)
        self.folder, self.digest = folder, ""
        places = [np.empty((0, 2), np.int64)]
        for number in range(manifest["shards"]):
            index = read_json(index_path(folder, number))
            offsets = np.array(index["offsets"], np.int64)
            places.append(np.column_stack([np.full_like(offsets, number), offsets]))
            self.digest = digest(self.digest, index["fingerprint"])
        self._places = np.concatenate(places)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> Sample:
        return read_sample(self.folder, *self._places[index].tolist())


def _encoded(pixels: np.ndarray, is_lossy: bool) -> bytes:
    buffer, format = io.BytesIO(), "JPEG" if is_lossy else "PNG"
    Image.fromarray(pixels).save(buffer, format, quality=_JPEG_QUALITY, subsampling=0)
    return buffer.getvalue()
