"""A phrase as CLIP's text encoder reads it."""

from pathlib import Path

import numpy as np
from jaxtyping import Int64
from tokenizers import Regex, Tokenizer, normalizers, pre_tokenizers
from tokenizers.models import BPE

from blobsmith.errors import blaming
from blobsmith.models.pins import MERGES, VOCABULARY

LENGTH = 16  # Tokens, as OWL-ViT was trained.
_START, _END = "<|startoftext|>", "<|endoftext|>"
_WORDS = Regex(r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+")


def clip_tokens(phrase: str, folder: Path) -> Int64[np.ndarray, "length"]:
    """Padded with zeros, which the encoder never looks at: it reads up to the end token."""
    with blaming(f"cannot load the vocabulary in {folder}"):
        files = str(folder / VOCABULARY), str(folder / MERGES)
        tokenizer = Tokenizer(BPE.from_file(*files, unk_token=_END, end_of_word_suffix="</w>"))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(_WORDS, "removed", invert=True),
            pre_tokenizers.ByteLevel(add_prefix_space=False),
        ]
    )
    words = tokenizer.encode(phrase).ids[: LENGTH - 2]
    tokens = [tokenizer.token_to_id(_START), *words, tokenizer.token_to_id(_END)]
    return np.pad(np.array(tokens, np.int64), (0, LENGTH - len(tokens)))
