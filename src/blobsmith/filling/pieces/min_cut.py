"""The minimum cut of a grid, by push and relabel (Goldberg and Tarjan 1988)."""

import numpy as np
from jaxtyping import Bool, Float32, Int64

from blobsmith.filling.jit import kernel

_TINY = 1e-4


@kernel
def worth_switching(
    gains: Float32[np.ndarray, "n"],
    neighbours: Int64[np.ndarray, "n 4"],
    ties: Float32[np.ndarray, "n 4"],
) -> Bool[np.ndarray, "n"]:
    """The set of nodes whose gains most outweigh the ties that it cuts. It uses up both arrays.

    Opposite directions are 0 and 1, and 2 and 3. A missing neighbour has a tie of zero.
    """
    count = len(gains)
    heights, queue = np.empty(count, np.int64), np.empty(count, np.int64)
    is_flowing = True
    while is_flowing:
        # How many steps each node is from one with a loss, which its gain could pay for.
        end = 0
        for node in range(count):
            heights[node] = -1
            if gains[node] < -_TINY:
                heights[node], queue[end] = 0, node
                end += 1
        start = 0
        while start < end:
            node = queue[start]
            start += 1
            for way in range(4):
                other = neighbours[node, way]
                if other >= 0 and heights[other] < 0 and ties[other, way ^ 1] > _TINY:
                    heights[other], queue[end] = heights[node] + 1, other
                    end += 1
        is_flowing = False
        for turn in range(end - 1, -1, -1):  # From the farthest, so that a gain goes all the way.
            node = queue[turn]
            for way in range(4):
                flow, other = min(gains[node], ties[node, way]), neighbours[node, way]
                if flow > _TINY and heights[other] == heights[node] - 1:
                    gains[node] -= flow
                    gains[other] += flow
                    ties[node, way] -= flow
                    ties[other, way ^ 1] += flow
                    is_flowing = True
    return heights < 0
