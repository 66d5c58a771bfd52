"""The few things that edits can do to a layer."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from blobsmith.blobs.ellipse import Ellipse
from blobsmith.blobs.fit import fit_blob
from blobsmith.edits.kinds import NameOrSelection
from blobsmith.edits.options import Pose
from blobsmith.edits.selection import Selection
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import affine, rotation
from blobsmith.photo.cutout import Cutout
from blobsmith.rendering.stack import Layer, Stack, Subject
from blobsmith.scene.sizes import life_size, scale_between, size_in_place_of
from blobsmith.scene.surroundings import Setting
from blobsmith.shadows.contact import is_over_sky
from blobsmith.validation import ImageSource


@dataclass
class LayerHand:
    """The `Hand` for one edit. Afterwards it holds the `layer` that takes the place of `old`."""

    stack: Stack
    setting: Setting
    subject: Callable[[Selection], Subject]
    cutout: Callable[[ImageSource], Cutout]
    old: Layer | None = None
    layer: Layer = field(init=False)

    def layer_of(self, thing: NameOrSelection, stack: Stack) -> Layer:
        if isinstance(thing, str):
            return stack.named(thing)
        subject = self.subject(thing)
        return stack.lifted_from(subject) or Layer.lifted(subject)

    def take(self, thing: NameOrSelection) -> None:
        if isinstance(thing, Selection):
            self.stack = self.stack.reselected(self.subject(thing))
        self.old = self.layer = self.layer_of(thing, self.stack)

    def take_copy(self, thing: NameOrSelection, *, from_photo: bool) -> None:
        self.layer = self.layer_of(thing, Stack() if from_photo else self.stack).duplicate()

    def bring(self, picture: ImageSource, pose: Pose) -> None:
        cutout = self._flipped(picture, pose)
        self.layer = Layer.added(cutout)
        if inside := _ellipse(pose):
            self.layer = self.layer.showing(cutout, inside, pose.get("rotate"))
        elif foot := pose.get("foot"):
            scale = pose.get("scale") or life_size(cutout, foot, self.setting)
            self.layer = self.layer.moved(None, scale, pose.get("rotate")).standing_at(foot)
        else:
            self.layer = self.layer.moved(pose["to"], pose.get("scale"), pose.get("rotate"))

    def move(self, pose: Pose) -> None:
        if (layer := self.layer).content is None:
            raise BlobsmithError("cannot move or copy an element that was removed")
        if flip := pose.get("flip"):
            layer = layer.moved(scale=(-1, 1) if flip == "x" else (1, -1))
        if target := _ellipse(pose):
            layer = layer.mapped(layer.blob.onto(target))
        if foot := pose.get("foot"):
            scale = pose.get("scale") or scale_between(self.layer.foot, foot, self.setting)
            self.layer = layer.moved(None, scale, pose.get("rotate")).standing_at(foot)
        else:
            to = layer.blob.shifted(*pose["by"]).centre if "by" in pose else pose.get("to")
            self.layer = layer.moved(to, pose.get("scale"), pose.get("rotate"))

    def swap(self, picture: ImageSource, pose: Pose) -> None:
        """Without an ellipse, it takes the old thing's size, upright on the old foot."""
        old, cutout = replace(self.layer, is_replacement=True), self._flipped(picture, pose)
        scale, angle = pose.get("scale"), pose.get("rotate")
        if inside := _ellipse(pose):
            self.layer = old.showing(cutout, inside, angle).moved(scale=scale)
            return
        blob = fit_blob(cutout.region)
        size = size_in_place_of(old.blob, blob.mapped(affine(rotation(angle or 0), (0, 0), (0, 0))))
        transform = affine(size * rotation(angle or 0), blob.centre, old.blob.centre)
        new = replace(old, content=cutout, transform=transform, blob=blob.mapped(transform))
        self.layer = new.moved(scale=scale)
        if not is_over_sky(self.setting.photo, old.box if old.content else old.blob.box):
            self.layer = self.layer.standing_at(old.foot)

    def discard(self) -> None:
        self.layer = replace(self.layer, content=None)

    def _flipped(self, picture: ImageSource, pose: Pose) -> Cutout:
        cutout = self.cutout(picture)
        return cutout.flipped("yx".index(pose["flip"])) if "flip" in pose else cutout


def _ellipse(pose: Pose) -> Ellipse | None:
    given = pose.get("ellipse")
    return given if given is None or isinstance(given, Ellipse) else Ellipse(*given)
