"""How many things a stack removes, moves and so on."""

from collections import Counter

from blobsmith.rendering.stack import Layer, Stack, Subject


def tally_of(stack: Stack) -> dict[str, int]:
    """By what was done, such as "removed". Each match of a word counts, and each removed patch."""
    counts = Counter[str]()
    for layer in stack.layers:
        counts[_verb(layer)] += 0 if layer.is_untouched else _things_in(layer)
    counts.update(retouched=len(stack.retouches), skipped=len(stack.skipped))
    return dict(+counts)


def _verb(layer: Layer) -> str:
    if layer.content is None:
        return "removed"
    if layer.origin is None:
        return "copied" if isinstance(layer.content, Subject) else "added"
    if layer.content is not layer.origin:
        return "replaced"
    return "changed" if layer.blob.centre == layer.origin.blob.centre else "moved"


def _things_in(layer: Layer) -> int:
    if layer.source is None or (layer.is_replacement and layer.content):
        return 1
    is_painted = layer.selection and not layer.selection.needs_models
    if is_painted and layer.content is None:
        return sum(1 for _ in layer.source.own.parts())
    return len((layer.source.selected or layer.source).matches) or 1
