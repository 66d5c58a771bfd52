"""An open project: its photo in memory, and the work that later requests can reuse."""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import takewhile
from threading import Lock

from blobsmith import filling
from blobsmith.edits.blobctrl import BlobCtrl
from blobsmith.edits.engine_kinds import ENGINES
from blobsmith.edits.engines import EngineSettings
from blobsmith.edits.kinds import Retouching
from blobsmith.edits.recipe import Recipe, check_honoured
from blobsmith.edits.recipe_files import bare_png
from blobsmith.edits.selection import Selection
from blobsmith.engines import make_engine
from blobsmith.engines.contract import Engine
from blobsmith.errors import BlobsmithError
from blobsmith.filling.plates.plate import Plate
from blobsmith.memo import Memo
from blobsmith.models.store import Models
from blobsmith.photo import Photo
from blobsmith.progress import Progress, no_progress
from blobsmith.provenance import code_digest
from blobsmith.rendering.render import Rendering
from blobsmith.rendering.result import Result
from blobsmith.rendering.stack import Stack, Subject
from blobsmith.scene.editor import Editor
from blobsmith.selection.selector import Selector
from blobsmith.shadows.detection import load_finder
from blobsmith.studio.cutouts import cut_out
from blobsmith.studio.document import Document, whole_recipe
from blobsmith.studio.messages import Imported
from blobsmith.studio.pictures import HeldPicture, keep_picture
from blobsmith.studio.projects import Project
from blobsmith.validation import images_in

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
        self._results, self._renderings = (
            Memo[Result](_RESULTS_KEPT),
            Memo[Rendering](_RESULTS_KEPT),
        )
        self._held, self._amended = HeldPicture.of(project), Memo[Result](1)
        self._rendered, self._kept = set[int](), 0  # Hashes of the renders' keys.
        self._state, self._drawing, self._keeping = Lock(), Lock(), Lock()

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
        return self._stack_of(whole_recipe(document))

    def held_for(self, document: Document) -> HeldPicture | None:
        held = self._held
        return held if held and document.recipe.edits and document.redrawn != held.id else None

    def render(self, document: Document, progress: Progress) -> Result:
        """At full size. Previews are shrunk from it, so they show the export's own fill."""
        recipe, settings, held = key = self._key_of(document)

        def make() -> Result:
            fresh = self._draw(recipe, settings, progress)
            return self._as_left(held, fresh, recipe, settings, progress) if held else fresh

        result = self._results.get(key, make)
        self._rendered.add(hash(key))
        return result

    def keep_picture(self, *, may_draw: bool) -> None:
        """That of the saved document, if anyone has seen it or it `may_draw` it."""
        with self._keeping:
            document = self.project.read().document
            key, is_quick = (
                hash(self._key_of(document)),
                not ENGINES[document.recipe.engine].weights,
            )
            is_at_hand = (
                key in self._rendered or not document.recipe.edits or (may_draw and is_quick)
            )
            if is_at_hand and key != self._kept:
                result = self.render(document, no_progress)
                keep_picture(self.project, document, result.photo, result.changes, code_digest())
                self._kept = key

    def _key_of(self, document: Document) -> tuple[Recipe, EngineSettings, HeldPicture | None]:
        return whole_recipe(document), self.settings(document), self.held_for(document)

    def _stack_of(self, recipe: Recipe) -> Stack:
        layers = recipe.without_retouches()
        selections = [edit.thing for edit in layers.edits if isinstance(edit.thing, Selection)]
        edits = self.project.resolved(recipe).edits
        for selection in self.project.resolved(tuple(selections)):
            self.prepare_for(selection)
        in_use = {*selections, *images_in(layers)}
        with self._state:
            # An editor never forgets an element, so in time it is replaced.
            if len(self._remembered - in_use) > 2 * _SPARE_ELEMENTS:
                self._editor, self._remembered = Editor(self.photo, self.selector), set()
            self._remembered |= in_use
            return self._editor.apply_all(edits, Stack())

    def _as_left(
        self,
        held: HeldPicture,
        fresh: Result,
        recipe: Recipe,
        settings: EngineSettings,
        progress: Progress,
    ) -> Result:
        """The held picture, wherever no edit has changed anything, with new retouches on it."""
        old = whole_recipe(held.document)
        pairs = zip(_retouches_in(old), ours := _retouches_in(recipe), strict=False)
        known = len([*takewhile(lambda pair: pair[0] == pair[1], pairs)])
        edits = *recipe.without_retouches().edits, *ours[:known]
        earlier = recipe.model_copy(update={"edits": edits})

        def amend() -> Result:
            then = self._draw(old, self.settings(held.document), progress)
            return held.amending(self._draw(earlier, settings, progress), then, self.photo)

        shown = self._amended.get((earlier, settings), amend)
        if ours[known:]:
            shown = self._draw(recipe, settings, progress, (shown, known))
        metadata = replace(fresh.photo.metadata, changes=shown.changes)
        return replace(fresh, photo=Photo(shown.pixels, metadata), changes=shown.changes)

    def _draw(
        self,
        recipe: Recipe,
        settings: EngineSettings,
        progress: Progress,
        start: tuple[Result, int] | None = None,
    ) -> Result:
        """`start` is a picture that shows the layers already, and so many of the retouches."""
        kind, stack = ENGINES[recipe.engine], self._stack_of(recipe)
        check_honoured(recipe.edits, recipe.engine)
        if kind.weights and self._runtime.blobctrl.model is None:
            raise BlobsmithError(
                f"the {kind.name} engine needs weights: start the studio with --model DIR, or with"
                f" --model {kind.weights}"
            )

        def load() -> Engine:
            progress("Loading the engine", 0)
            return make_engine(settings, self.models)

        def begin() -> Rendering:
            sightings = self._editor.setting.sightings
            return Rendering(self.photo, stack, engine, recipe.seed, self.models, sightings)

        with self._runtime.diffusing if kind.weights else self._drawing:
            engine = self._engines[kind.name].get(settings, load)
            key = recipe.without_retouches(), settings, *(one.healed_before for one in stack.layers)
            rendering = self._renderings.get(key, begin) if recipe.edits else begin()
            beneath, done = start or (None, 0)
            rest = replace(stack, retouches=stack.retouches[done:])
            drawn = rendering.finished(progress, rest, beneath)
            self.project.keep_guide(min(self.models.guides_used, default=None))
            return drawn

    def settings(self, document: Document) -> EngineSettings:
        kind = ENGINES[document.recipe.engine]
        return kind.settings_from(dict(self._runtime.blobctrl) | dict(document.controls))


def _retouches_in(recipe: Recipe) -> list[Retouching]:
    return [edit for edit in recipe.edits if isinstance(edit, Retouching)]
