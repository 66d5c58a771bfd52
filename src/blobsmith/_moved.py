"""Import paths that an earlier release had. Each forwards to where its names now live."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

# A package takes its modules along, unless they have an entry of their own.
_HOMES = {
    "blobdata": ["datasets"],
    "blobdata.curation.captioner": ["models.captioner"],
    "blobdata.curation.sources": ["datasets.sources"],
    "blobdata.learning": ["finetuning"],
    "bounded": ["beta"],
    "bounded.tables.columns": [
        "beta.tables.cells",
        "beta.tables.numbers",
        "beta.tables.categories",
    ],
    "engines.memo": ["memo"],
    "engines.patch.fill": ["filling", "filling.pipeline"],
    "engines.patch.harmony": ["harmony.matching"],
    "engines.shading": ["shadows.shading"],
    "evaluation": ["bench"],
    "plan": ["engines.contract", "progress"],
    "scene.element": ["scene.scene"],
    "scene.nesting": ["scene.placing"],
    "scene.result": ["scene.rendering"],
    "scene.shadows": ["shadows"],
    "scene.shadows.basins": ["shadows.rules.basins"],
    "scene.shadows.finding": ["shadows.rules.finding", "shadows.finding"],
    "scene.shadows.measuring": ["shadows.rules.measuring"],
    "studio.notes": ["notes"],
}


def _homes_of(module: str) -> list[str]:
    matches = [old for old in _HOMES if f"{module}.".startswith(f"blobsmith.{old}.")]
    if not matches:
        return []
    old = max(matches, key=len)
    below = module.removeprefix(f"blobsmith.{old}")
    return [f"blobsmith.{new}{below}" for new in _HOMES[old][: 1 if below else None]]


class _Forwarder(MetaPathFinder, Loader):
    def find_spec(self, fullname: str, *_: object) -> ModuleSpec | None:
        homes = _homes_of(fullname)
        exists = homes and find_spec(homes[0])
        return ModuleSpec(fullname, self, is_package=True) if exists else None

    def exec_module(self, module: ModuleType) -> None:
        for home in map(import_module, _homes_of(module.__name__)):
            vars(module).update(item for item in vars(home).items() if not item[0].startswith("__"))


def forward_old_paths() -> None:
    sys.meta_path.append(_Forwarder())
