"""A second shot of a scene, as a hand would take it a moment later."""

import cv2
import numpy as np

from blobsmith.arrays import Srgb


def handheld(scene: Srgb, seed: int, scale: float = 1.15) -> Srgb:
    """Turned, tilted, cropped and resized, with other exposure, white balance and vignetting."""
    rng, (height, width) = np.random.default_rng(seed), scene.shape[:2]
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    seen = (0.03 + 0.94 * corners + rng.uniform(-0.03, 0.03, (4, 2))) * (width, height)
    size = round(width * scale), round(height * scale)
    warp = cv2.getPerspectiveTransform(np.float32(seen), np.float32(corners * size))
    shot = cv2.warpPerspective(scene, warp, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT) / 255

    ys, xs = np.indices(shot.shape[:2])
    vignette = 1 - 0.15 * ((xs / size[0] - 0.5) ** 2 + (ys / size[1] - 0.5) ** 2)
    gain = rng.uniform(0.75, 1.0) * rng.uniform(0.9, 1.1, 3)
    graded = (shot * gain * vignette[..., None]) ** rng.uniform(0.9, 1.1)
    return np.rint(255 * graded + rng.normal(0, 1, shot.shape)).clip(0, 255).astype(np.uint8)
