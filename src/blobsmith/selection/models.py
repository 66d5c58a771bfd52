"""The selection models. Each loads only when it is first needed."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from blobsmith.errors import BlobsmithError
from blobsmith.models.hub import TRANSFORMERS_FILES, locate
from blobsmith.models.pins import DETECTOR, MERGES, OPEN_DETECTOR, SEGMENTER, VOCABULARY
from blobsmith.models.store import Models, doing_without
from blobsmith.progress import announce
from blobsmith.selection.proposal import Detection
from blobsmith.selection.words import Word, class_names, spelling_hint, understand

if TYPE_CHECKING:
    from blobsmith.selection.detector import Detector
    from blobsmith.selection.open_detector import OpenDetector
    from blobsmith.selection.segmenter import Segmenter


@dataclass
class SelectionModels:
    models: Models

    @property
    def detector_name(self) -> str:
        return self.models.detector_model or DETECTOR

    @property
    def segmenter(self) -> "Segmenter":
        return self.models.load(_segmenter, self.models.selector_model or SEGMENTER)

    def segmenter_if_possible(self, without: str) -> "Segmenter | None":
        return self.models.optional(_segmenter, self.models.selector_model or SEGMENTER, without)

    @property
    def detector(self) -> "Detector":
        return self.models.load(_detector, self.detector_name)

    @property
    def open_detector(self) -> "OpenDetector":
        return self.models.load(_open_detector, OPEN_DETECTOR)

    def detections(
        self, look: Callable[["Detector"], list[Detection]], without: str
    ) -> list[Detection]:
        """None, with a note, if the detector can't be had. Its weights load only when it looks."""
        if detector := self.models.optional(_detector, self.detector_name, without):
            with doing_without(without):
                return look(detector)
        return []

    def word(self, text: str) -> Word:
        """Refuses a word that no detector can look for. This loads no weights."""
        known = set(class_names(locate(self.detector_name, ["config.json"])).values())
        if (word := understand(text, known)).classes:
            return word
        hint, problem = spelling_hint(word, known), ""
        try:
            # A slip of the finger should not cost a large download. A cart is no misspelt car.
            if not hint or all(f"{part}</w>" in self._vocabulary for part in word.text.split()):
                _ = self.open_detector
                return word
        except BlobsmithError as error:
            problem = f"; other words need a further detector, but {error}"
        raise BlobsmithError(
            f"unknown word {text!r}{hint}; click it, or use one of: {', '.join(sorted(known))}"
            + problem
        )

    @cached_property
    def _vocabulary(self) -> set[str]:
        file = locate(OPEN_DETECTOR, [VOCABULARY]) / VOCABULARY
        try:
            return set(json.loads(file.read_bytes()))
        except ValueError as error:
            raise BlobsmithError(f"{file} is damaged") from error


def _segmenter(name: str, device: str | None) -> "Segmenter":
    folder = locate(name)
    announce("Loading the selector")
    from blobsmith.selection.segmenter import Segmenter

    return Segmenter(folder, device)


def _detector(name: str, device: str | None) -> "Detector":
    from blobsmith.selection.detector import Detector

    return Detector(locate(name), device)


def _open_detector(name: str, device: str | None) -> "OpenDetector":
    folder = locate(name, (*TRANSFORMERS_FILES, VOCABULARY, MERGES))
    from blobsmith.selection.open_detector import OpenDetector

    return OpenDetector(folder, device)
