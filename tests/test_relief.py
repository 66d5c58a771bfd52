import numpy as np

from blobsmith.geometry import translation
from blobsmith.shadows import relief
from blobsmith.shadows.shadow import Shadow


def test_tiles_leave_no_seam_in_a_ragged_edge(monkeypatch):
    ground = np.random.default_rng(0).random((300, 300, 4), np.float32)
    depth = np.zeros((300, 300, 3), np.float32)
    depth[100:170, 20:280] = 1
    shadow = Shadow(depth, translation(0, 0), relief=4)
    whole = relief.draped(shadow, ground).depth
    monkeypatch.setattr(relief, "_TILE", 1)
    assert np.abs(whole - shadow.over(shadow.box & relief.Box.of(ground))).max() > 0.5
    np.testing.assert_allclose(relief.draped(shadow, ground).depth, whole, atol=0.04)
