"""A prompt for a user who gave none. All the authors' published edits have one."""

from collections import Counter
from functools import partial

from blobsmith.arrays import Srgb, digest
from blobsmith.memo import Memo
from blobsmith.models.store import Models
from blobsmith.notes import note
from blobsmith.photo import Photo
from blobsmith.selection.selector import Selector

_MOST_KINDS = 5
_PLURALS = {"person": "people", "mouse": "mice", "knife": "knives", "sheep": "sheep"}
_ONLY_PLURAL = ("skis", "scissors")


class PromptWriter:
    def __init__(self, caption_model: str | None, models: Models) -> None:
        self._caption_model, self._models, self._selector = caption_model, models, Selector(models)
        self._written = Memo[str]()

    def prompt_for(self, draft: Srgb) -> str:
        """The draft shows the result, so what has been removed is not named."""
        prompt = self._written.get(digest(draft), partial(self._describe, draft))
        note(f'wrote the prompt "{prompt}"', remedy="a {prompt} of your own may do better")
        return prompt

    def _describe(self, draft: Srgb) -> str:
        if self._caption_model:
            from blobsmith.models.captioner import Captioner

            return self._models.load(Captioner, self._caption_model).caption(draft).strip()
        sightings = self._selector.sightings(Photo(draft))
        largest_first = sorted(sightings, key=lambda one: -one[1].area)
        return sentence_of([name for name, _ in largest_first])


def sentence_of(names: list[str]) -> str:
    phrases = [_phrase(*kind) for kind in [*Counter(names).items()][:_MOST_KINDS]]
    listed = " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))
    return f"A photo of {listed}." if listed else "A photo."


def _phrase(name: str, count: int) -> str:
    if name in _ONLY_PLURAL:
        return name
    if count == 1:
        return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"
    return _PLURALS.get(name) or name + ("es" if name.endswith(("s", "ch", "sh")) else "s")
