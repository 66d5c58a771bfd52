"""The selection models. Each loads only when it is first needed."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from blobsmith.errors import BlobsmithError, memory_errors
from blobsmith.models.hub import TRANSFORMERS_FILES, locate
from blobsmith.progress import announce
from blobsmith.selection.words import Word, class_names, spelling_hint, understand

if TYPE_CHECKING:
    from blobsmith.selection.detector import Detector
    from blobsmith.selection.open_detector import OpenDetector
    from blobsmith.selection.segmenter import Segmenter

OPEN_DETECTOR = "google/owlvit-base-patch32"
_TOKENIZER_FILES = ("vocab.json", "merges.txt", "tokenizer_config.json", "special_tokens_map.json")


@dataclass
class Models:
    segmenter_name: str
    detector_name: str
    device: str | None

    @cached_property
    def segmenter(self) -> "Segmenter":
        folder = locate(self.segmenter_name)
        announce("Loading the selector")
        from blobsmith.selection.segmenter import Segmenter

        return Segmenter(folder, self.device)

    @cached_property
    def detector(self) -> "Detector":
        from blobsmith.selection.detector import Detector

        return Detector(locate(self.detector_name), self.device)

    @cached_property
    @memory_errors()  # Loading PyTorch may be the first thing that there is no room for.
    def open_detector(self) -> "OpenDetector":
        folder = locate(OPEN_DETECTOR, (*TRANSFORMERS_FILES, *_TOKENIZER_FILES))
        from blobsmith.selection.open_detector import OpenDetector

        return OpenDetector(folder, self.device)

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
        file = locate(OPEN_DETECTOR, _TOKENIZER_FILES[:1]) / _TOKENIZER_FILES[0]
        try:
            return set(json.loads(file.read_bytes()))
        except ValueError as error:
            raise BlobsmithError(f"{file} is damaged") from error
