"""A phrase as CLIP's text encoder reads it: byte-pair encoding (Sennrich et al. 2016).

The library `tokenizers` has no way to read these files that holds across its versions.
"""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from jaxtyping import Int64

from blobsmith.files import read_json
from blobsmith.models.pins import MERGES, VOCABULARY

LENGTH = 16  # Tokens, as OWL-ViT was trained.
_WORD = re.compile(r"'(?:[stmd]|re|ve|ll)|[^\W\d_]+|\d|(?:[^\s\w]|_)+")
# In the files, a byte that doesn't print stands as a letter from U+0100 on.
_UNPRINTED = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_SPELLINGS = {byte: 0x100 + index for index, byte in enumerate(_UNPRINTED)}


def clip_tokens(phrase: str, folder: Path) -> Int64[np.ndarray, "length"]:
    """Padded with zeros, which the encoder never looks at: it reads up to the end token."""
    vocabulary, ranks = _tables(folder)
    words = _WORD.findall(unicodedata.normalize("NFC", phrase).lower())
    pieces = [piece for word in words for piece in _pieces(word, ranks)]
    names = ["<|startoftext|>", *pieces[: LENGTH - 2], "<|endoftext|>"]
    tokens = np.array([vocabulary[name] for name in names], np.int64)
    return np.pad(tokens, (0, LENGTH - len(tokens)))


def _pieces(word: str, ranks: Mapping[str, int]) -> list[str]:
    pieces = list(word.encode(errors="replace").decode("latin-1").translate(_SPELLINGS))
    pieces[-1] += "</w>"
    while True:
        pairs = enumerate(map(" ".join, pairwise(pieces)))
        if not (known := [(ranks[pair], place) for place, pair in pairs if pair in ranks]):
            return pieces
        _, place = min(known)
        pieces[place : place + 2] = [pieces[place] + pieces[place + 1]]


@cache
def _tables(folder: Path) -> tuple[dict[str, int], dict[str, int]]:
    merges = (folder / MERGES).read_text(encoding="utf-8").splitlines()
    return read_json(folder / VOCABULARY), {pair: rank for rank, pair in enumerate(merges)}
