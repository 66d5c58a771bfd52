"""How tall things are that stand on the ground."""

from typing import NamedTuple

from blobsmith.geometry import Box


class Sighting(NamedTuple):
    name: str  # One of COCO's classes.
    box: Box


class Height(NamedTuple):
    metres: float
    spread: float  # Of its logarithm, from one such thing to the next.


HEIGHTS = {
    "person": Height(1.68, 0.09),
    "bicycle": Height(1.05, 0.18),
    "car": Height(1.55, 0.18),
    "motorcycle": Height(1.2, 0.18),
    "bus": Height(3.4, 0.2),
    "truck": Height(2.5, 0.35),
    "fire hydrant": Height(0.8, 0.2),
    "bench": Height(0.85, 0.25),
    "chair": Height(0.9, 0.25),
    "suitcase": Height(0.65, 0.3),
    "cat": Height(0.3, 0.3),
    "dog": Height(0.6, 0.35),
    "sheep": Height(0.85, 0.22),
    "cow": Height(1.4, 0.22),
    "horse": Height(1.8, 0.2),
    "zebra": Height(1.5, 0.17),
    "bear": Height(1.1, 0.3),
    "elephant": Height(2.7, 0.27),
    "giraffe": Height(4.5, 0.22),
}
# In metres, as they look from a seat. They stand on tables, and so tell nothing of the ground.
TABLEWARE = {"bottle": 0.24, "wine glass": 0.19, "vase": 0.22, "cup": 0.12, "bowl": 0.1}
