from types import SimpleNamespace

import numpy as np

from blobsmith.selection.detector import Detector


def test_a_skim_counts_two_answers_for_one_thing_once(tmp_path):
    (tmp_path / "config.json").write_text('{"id2label": {"0": "cat", "1": "chair"}}')
    chances = [[0.99, 0, 0.01], [0.9, 0, 0.1], [0, 0.8, 0.2], [0.7, 0, 0.3]]
    boxes = [[0.5, 0.5, 0.6, height] for height in (0.6, 0.58, 0.59, 0.3)]
    detector, picture = Detector(tmp_path, None), np.zeros((8, 8, 3), np.uint8)
    answer = np.log(np.add(chances, 1e-9)), np.array(boxes)
    detector.network = SimpleNamespace(remembered=lambda *_, **__: answer)
    skimmed = [(one.name, round(one.confidence, 2)) for one in detector.detect(picture, skims=True)]
    assert skimmed == [("cat", 0.7), ("chair", 0.8), ("cat", 0.99)]
    assert len(detector.detect(picture)) == 4
