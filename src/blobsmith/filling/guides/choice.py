"""Which guide `auto` uses: LaMa if it can be had and has proved itself, and otherwise the MAE."""

import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from blobsmith.arrays import digest
from blobsmith.errors import BlobsmithError
from blobsmith.files import cache_folder, make_folder, write_atomically
from blobsmith.filling import FILLS, PLAIN_FILL
from blobsmith.filling.guides import Guide, guide_maker
from blobsmith.models.hub import TRANSFORMERS_FILES, downloaded, locate
from blobsmith.models.pins import LAMA, LAMA_FILE, MAE, PINS
from blobsmith.models.store import GuideName, Models
from blobsmith.notes import detail, note
from blobsmith.progress import announce

PASSED, FAILED, UNREACHABLE = "passed", "failed", "unreachable"
_PATIENCE = timedelta(days=7)  # Before a failed download is tried again.


def best_guide(models: Models) -> GuideName | None:
    """None, with a note, if neither can be had."""
    if models.guide != "mae":
        try:
            models.load(proven_lama, LAMA)
            return "lama"
        except BlobsmithError as error:
            if models.guide == "lama":
                note(f"this was drawn with LaMa, and will look different without: {error}", "model")
            detail(f"LaMa can't guide the fill: {error}")
    kind = FILLS["mae"]
    has_mae = models.optional(guide_maker(kind), kind.model, f"the fill is {PLAIN_FILL}")
    return "mae" if has_mae else None


def proven_lama(model: str, device: str | None) -> Guide:
    """What goes wrong is remembered, so that no later command waits to find it out again."""
    if recorded(FAILED):
        raise BlobsmithError("it failed its trial on this machine")
    # The MAE is never downloaded while LaMa might do.
    is_worth_asking = not (recorded(UNREACHABLE, _PATIENCE) and downloaded(MAE, TRANSFORMERS_FILES))
    if not (is_worth_asking or downloaded(model, [LAMA_FILE])):
        raise BlobsmithError("its download failed; blobsmith doctor --download tries again")
    try:
        locate(model, [LAMA_FILE])
    except BlobsmithError:
        record(UNREACHABLE)
        raise
    if recorded(PASSED):
        return Models(device=device).load(guide_maker(FILLS["lama"]), model)
    return tried_lama(device)


def tried_lama(device: str | None) -> Guide:
    """Put the downloaded LaMa through its trial, and record the outcome."""
    from blobsmith.filling.guides.trial import check_beats_patches

    announce("Trying LaMa out, which is done only once")
    try:
        check_beats_patches(guide := Models(device=device).load(guide_maker(FILLS["lama"]), LAMA))
    except BlobsmithError:
        record(FAILED)
        raise
    record(PASSED)
    return guide


def record(outcome: str) -> None:
    with suppress(BlobsmithError):  # A full disk only costs the next run some time.
        make_folder(_record().parent)
        write_atomically(_record(), outcome.encode())


def recorded(outcome: str, within: timedelta = timedelta.max) -> bool:
    with suppress(OSError):
        age = time.time() - _record().stat().st_mtime
        return _record().read_bytes() == outcome.encode() and age < within.total_seconds()
    return False


def _record() -> Path:
    return cache_folder() / "guides" / digest(PINS[LAMA])
