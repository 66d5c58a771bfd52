"""The engines that draw a scene's windows. One that can't run says why; none stands in for it."""

from typing import TYPE_CHECKING

from blobsmith.engines.blobctrl.settings import BlobCtrl
from blobsmith.errors import BlobsmithError, require_extra
from blobsmith.plan import Engine

if TYPE_CHECKING:
    from blobsmith.engines.blobctrl.engine import BlobCtrlEngine

ENGINES = ("patch", "blobctrl")


def check_engine(name: str) -> None:
    if name not in ENGINES:
        raise BlobsmithError(f"there is no engine {name!r}; choose from {', '.join(ENGINES)}")
    if name == "blobctrl":
        require_extra("blobctrl", "diffusers", "the blobctrl engine")


def make_engine(choice: str | BlobCtrl, device: str | None = None) -> Engine:
    if isinstance(choice, BlobCtrl):
        return make_blobctrl(choice.model_copy(update={"device": choice.device or device}))
    check_engine(choice)
    if choice == "blobctrl":
        return make_blobctrl(BlobCtrl(device=device))
    from blobsmith.engines.patch.engine import PatchEngine

    return PatchEngine()


def make_blobctrl(settings: BlobCtrl) -> "BlobCtrlEngine":
    check_engine("blobctrl")
    from blobsmith.engines.blobctrl.engine import BlobCtrlEngine

    return BlobCtrlEngine(settings)
