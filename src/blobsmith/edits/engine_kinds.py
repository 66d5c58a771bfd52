"""The table of engines. One that can't run says why, and no other stands in for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from blobsmith.edits.blobctrl import BlobCtrl
from blobsmith.edits.engines import EngineSettings, Patch
from blobsmith.errors import BlobsmithError, require_extra


@dataclass(frozen=True, kw_only=True)
class EngineKind:
    name: str
    settings: type[EngineSettings]
    home: str  # "module:Class", imported when first used. It takes settings and models.
    extra: tuple[str, str] | None = None  # The extra that it needs, and a module from that.
    # The weights to suggest. An engine with weights is loaded once, and draws one photo at a time.
    weights: str | None = None
    fills: bool = False  # Whether it heeds a vacancy's choice of fill, its sample and its plate.

    def own(self, offered: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the `offered` settings that this engine takes."""
        return {key: offered[key] for key in offered if key in self.settings.model_fields}

    def settings_from(self, offered: Mapping[str, Any]) -> EngineSettings:
        """What is None is left to this engine's own default."""
        own = self.own(offered)
        return self.settings(**{key: own[key] for key in own if own[key] is not None})


DEFAULT_ENGINE = "patch"
ENGINES: Mapping[str, EngineKind] = {
    kind.name: kind
    for kind in (
        EngineKind(
            name="patch",
            settings=Patch,
            home="blobsmith.engines.patch.engine:PatchEngine",
            fills=True,
        ),
        EngineKind(
            name="blobctrl",
            settings=BlobCtrl,
            home="blobsmith.engines.blobctrl.engine:BlobCtrlEngine",
            extra=("blobctrl", "diffusers"),
            weights="Yw22/BlobCtrl, whose licence excludes the EU",
        ),
    )
}


def check_engine(choice: str | EngineSettings) -> EngineKind:
    """The entry for a name or for settings, if that engine can run here."""
    if not isinstance(choice, str):
        names = (name for name, kind in ENGINES.items() if isinstance(choice, kind.settings))
        choice = next(names, type(choice).__name__)
    if (kind := ENGINES.get(choice)) is None:
        raise BlobsmithError(f"there is no engine {choice!r}; choose from {', '.join(ENGINES)}")
    if kind.extra:
        require_extra(*kind.extra, f"the {kind.name} engine")
    return kind


def configure(names: Sequence[str], flags: Mapping[str, Any]) -> list[EngineSettings]:
    """Each engine's settings. A flag that none of them takes is refused."""
    kinds = [check_engine(name) for name in names]
    for flag in flags:
        takers = [kind.name for kind in ENGINES.values() if flag in kind.settings.model_fields]
        if not set(takers) & set(names):
            raise BlobsmithError(f"--{flag.replace('_', '-')} needs --engine {' or '.join(takers)}")
    return [kind.settings(**kind.settings.overridden({}, kind.own(flags))) for kind in kinds]


def check_filling(kinds: Sequence[EngineKind], flags: Sequence[str]) -> None:
    """Refuse `flags` that steer a fill, unless one of these engines heeds them."""
    if flags and not any(kind.fills for kind in kinds):
        takers = " or ".join(kind.name for kind in ENGINES.values() if kind.fills)
        raise BlobsmithError(f"--{flags[0].replace('_', '-')} needs --engine {takers}")
