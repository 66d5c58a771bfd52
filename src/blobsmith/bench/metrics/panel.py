"""Loading the metrics. One whose weights can't be had is reported so, and nothing stands in."""

import socket
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from blobsmith.bench.cases import SHADOW, TRUTH, Case
from blobsmith.bench.metrics import quality, shadow, truth
from blobsmith.bench.metrics.card import Card, Measure, revision_of
from blobsmith.bench.metrics.grounding import GROUNDING, ground
from blobsmith.bench.metrics.identity import CLIP, CLIP_WEIGHTS, DINO, Identity, clip_describer
from blobsmith.bench.metrics.locality import LOCALITY, far_changes
from blobsmith.bench.tokens import remembering
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.models.devices import Residence, pick_device
from blobsmith.models.dinov2 import Dinov2
from blobsmith.models.hub import TRANSFORMERS_FILES, locate
from blobsmith.notes import note
from blobsmith.progress import announce
from blobsmith.selection.segmenter import Segmenter

_PATIENCE = 10  # Seconds.
_REMEMBERED = 64  # Pictures. All methods are compared with the same truth.
_HUB_FILES: dict[Card, Sequence[str]] = {CLIP: [CLIP_WEIGHTS]}
_HUB_FILES |= dict.fromkeys((DINO, GROUNDING, truth.DISTANCE), TRANSFORMERS_FILES)
_ANSWER_NEEDED = {
    truth.DISTANCE.name: TRUTH,
    truth.FIDELITY.name: TRUTH,
    shadow.SHADOW.name: SHADOW,
}


@dataclass
class Panel:
    cards: list[Card] = field(default_factory=list)  # Also of those that are not computed.
    measures: dict[Card, Measure] = field(default_factory=dict)
    fid: quality.Fid | None = None

    @classmethod
    def load(
        cls,
        cases: Collection[Case],
        *,
        dino_model: str | None = None,
        selector_model: str | None = None,
        device: str | None = None,
        skip: Collection[str] = (),
    ) -> Self:
        """Only the metrics that have something to measure in `cases`."""
        panel, where = cls(), pick_device(device)

        @cache
        def dinov2(folder: Path) -> Dinov2:
            return Dinov2(folder, Residence(where))

        def distance(folder: Path) -> Measure:
            return partial(truth.score_distance, remembering(dinov2(folder).tokens, _REMEMBERED))

        # Those in `_HUB_FILES` are made from their model's folder.
        makers: dict[Card, Callable[[Any], Any]] = {
            DINO: lambda folder: Identity(DINO.name, dinov2(folder).describe),
            CLIP: lambda folder: Identity(CLIP.name, clip_describer(folder, where)),
            GROUNDING: lambda folder: partial(ground, Segmenter(folder, str(where))),
            LOCALITY: lambda _: far_changes,
            quality.PIXELS: lambda _: quality.psnr_and_ssim,
            quality.LPIPS: lambda _: quality.Lpips(where),
            quality.FID: lambda _: quality.Fid(),
            truth.DISTANCE: distance,
            truth.FIDELITY: lambda _: truth.score_fidelity,
            shadow.SHADOW: lambda _: shadow.score_shadow,
        }
        chosen = {DINO: dino_model, truth.DISTANCE: dino_model, GROUNDING: selector_model}
        names = [card.name for card in makers]
        if unknown := set(skip) - set(names):
            raise BlobsmithError(f"there is no metric {min(unknown)!r}; use {', '.join(names)}")
        announce("Loading the metrics")
        for card, make in makers.items():
            if not any(_suits(card, case) for case in cases):
                continue
            files, card = _HUB_FILES.get(card), replace(card, model=chosen.get(card) or card.model)
            if card.name in skip:
                panel.cards.append(replace(card, not_computed="it was skipped"))
                continue
            try:
                with _impatient():
                    measure = make(folder := locate(card.model, files) if files else None)
                card = replace(card, revision=revision_of(folder)) if folder else card
            except (BlobsmithError, OSError, RuntimeError) as error:
                note(f"{card.name} is not computed: {first_line(error)}")
                panel.cards.append(replace(card, not_computed=first_line(error)))
                continue
            panel.cards.append(card)
            if card == quality.FID:
                panel.fid = measure
            else:
                panel.measures[card] = measure
        return panel

    def cards_for(self, case: Case, *, without: Collection[str] = ()) -> list[Card]:
        return [card for card in self.measures if _suits(card, case) and card.name not in without]


def _suits(card: Card, case: Case) -> bool:
    """A case with an answer is judged by that alone. The other metrics make do without one."""
    needed = _ANSWER_NEEDED.get(card.name)
    return needed in case.answers if needed else not case.answers


@contextmanager
def _impatient() -> Iterator[None]:
    """torch.hub's downloads have no timeout of their own."""
    usual = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_PATIENCE)
    try:
        yield
    finally:
        socket.setdefaulttimeout(usual)
