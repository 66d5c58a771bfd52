"""An open project: its photo in memory, and the work that later requests can reuse."""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from threading import Lock

from blobsmith import filling
from blobsmith.edits.blobctrl import BlobCtrl
from blobsmith.edits.engine_kinds import ENGINES
from blobsmith.edits.engines import EngineSettings
from blobsmith.edits.recipe import check_honoured
from blobsmith.edits.recipe_files import bare_png
from blobsmith.edits.selection import Selection
from blobsmith.engines import make_engine
from blobsmith.engines.contract import Engine
from blobsmith.errors import BlobsmithError
from blobsmith.filling.plates.plate import Plate
from blobsmith.memo import Memo
from blobsmith.models.store import Models
from blobsmith.photo import Photo
from blobsmith.progress import Progress
from blobsmith.rendering.render import Rendering
from blobsmith.rendering.result import Result
from blobsmith.rendering.stack import Stack, Subject
from blobsmith.scene.editor import Editor
from blobsmith.selection.selector import Selector
from blobsmith.shadows.detection import load_finder
from blobsmith.studio.cutouts import cut_out
from blobsmith.studio.document import Document, whole_recipe
from blobsmith.studio.messages import Imported
from blobsmith.studio.projects import Project

_SPARE_ELEMENTS = 8  # Cutouts kept for undo, beyond those in use.
_RESULTS_KEPT = 2  # The scene, and the scene without the chosen element.


@dataclass(frozen=True)
class Runtime:
    """What all projects share: the models chosen at the start, which no request can change."""

    models: Models = field(default_factory=Models)
    blobctrl: BlobCtrl = field(default_factory=BlobCtrl)
    encoding: Lock = field(default_factory=Lock)
    diffusing: Lock = field(default_factory=Lock)


class Workspace:
    """Safe to use from several threads. Selecting never waits for a render."""

    def __init__(self, project: Project, photo: Photo, runtime: Runtime) -> None:
        self.project, self.photo, self._runtime = project, photo, runtime
        self.models = replace(runtime.models, guide=project.guide, guides_used=set())
        self.selector = Selector(runtime.models)
        self._is_embedded = False
        self._editor, self._remembered = Editor(photo, self.selector), set[object]()
        self._engines = {name: Memo[Engine](1) for name in ENGINES}
        self._results = Memo[Result](_RESULTS_KEPT)
        self._state, self._drawing = Lock(), Lock()

    def embed(self) -> None:
        if not self._is_embedded:
            with self._runtime.encoding:
                self.selector.prepare(self.photo)
            self._is_embedded = True

    def warm_up(self) -> None:
        """Load what the first render would wait for. A click needs none of it."""
        load_finder(self.models)
        filling.warm_up()

    def prepare_for(self, selection: Selection | None) -> None:
        if selection and selection.needs_models:
            self.selector.check(self.photo, selection)
            self.embed()

    def subject(self, selection: Selection) -> Subject:
        self.prepare_for(selection)
        with self._state:
            return self._editor.subject(selection)

    def horizon(self) -> float | None:
        ground = self._editor.setting.ground
        return ground.horizon if ground else None

    def bring_in_plate(self, shot: Photo) -> Imported:
        Plate.of(self.photo, shot)  # One that doesn't align is refused before it is in an edit.
        file = self.project.keep("plates", bare_png(shot))
        return Imported(file=file, width=shot.box.width, height=shot.box.height)

    def bring_in(self, picture: Photo) -> Imported:
        with self._runtime.encoding if picture.alpha is None else nullcontext():
            element = cut_out(picture, Selector(self.models))
        file = self.project.keep("elements", bare_png(element))
        return Imported(file=file, width=element.box.width, height=element.box.height)

    def stack(self, document: Document) -> Stack:
        edits = self.project.resolved(whole_recipe(document)).edits
        selections = [edit.thing for edit in edits if isinstance(edit.thing, Selection)]
        for selection in selections:
            self.prepare_for(selection)
        in_use = {*selections, *document.files}
        with self._state:
            # An editor never forgets an element, so in time it is replaced.
            if len(self._remembered - in_use) > 2 * _SPARE_ELEMENTS:
                self._editor, self._remembered = Editor(self.photo, self.selector), set()
            self._remembered |= in_use
            return self._editor.apply_all(edits, Stack())

    def render(self, document: Document, progress: Progress) -> Result:
        """At full size. Previews are shrunk from it, so they show the export's own fill."""
        key = whole_recipe(document), self.settings(document)
        return self._results.get(key, lambda: self.draw(self.stack(document), document, progress))

    def draw(self, stack: Stack, document: Document, progress: Progress) -> Result:
        recipe, settings = document.recipe, self.settings(document)
        kind, sightings = ENGINES[recipe.engine], self._editor.setting.sightings
        check_honoured(recipe.edits, recipe.engine)
        if kind.weights and self._runtime.blobctrl.model is None:
            raise BlobsmithError(
                f"the {kind.name} engine needs weights: start the studio with --model DIR, or with"
                f" --model {kind.weights}"
            )

        def load() -> Engine:
            progress("Loading the engine", 0)
            return make_engine(settings, self.models)

        with self._runtime.diffusing if kind.weights else self._drawing:
            engine = self._engines[kind.name].get(settings, load)
            rendering = Rendering(self.photo, stack, engine, recipe.seed, self.models, sightings)
            drawn = rendering.finished(progress)
            self.project.keep_guide(min(self.models.guides_used, default=None))
            return drawn

    def settings(self, document: Document) -> EngineSettings:
        kind = ENGINES[document.recipe.engine]
        return kind.settings(**kind.own(dict(self._runtime.blobctrl) | dict(document.controls)))
