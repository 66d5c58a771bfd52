import os

import numpy as np

from blobsmith.models.cache import cached

TENSORS = {"boxes": np.arange(6, dtype=np.float32).reshape(2, 3), "logits": np.ones(2, np.float16)}


def test_damage_that_keeps_a_files_length_is_noticed_and_mended(tmp_path, monkeypatch):
    monkeypatch.setenv("BLOBSMITH_CACHE", str(tmp_path))
    cached("key", lambda: TENSORS)
    [file] = tmp_path.rglob("key.*")
    sound = file.read_bytes()
    for place in range(0, len(sound), 3):
        file.write_bytes(sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :])
        np.testing.assert_equal(cached("key", lambda: TENSORS), TENSORS)
        assert file.read_bytes() == sound
    np.testing.assert_equal(cached("key", dict), TENSORS)


def test_the_least_lately_used_files_make_room(tmp_path, monkeypatch):
    monkeypatch.setenv("BLOBSMITH_CACHE", str(tmp_path))
    monkeypatch.setattr("blobsmith.models.cache._BYTES_KEPT", 2_000_000)
    for age, key in enumerate("ab"):
        cached(key, lambda: TENSORS)
        os.utime(next(tmp_path.rglob(f"{key}.*")), (age, age))
    cached("a", dict)
    cached("c", lambda: TENSORS)
    assert sorted(file.stem for file in tmp_path.rglob("*.safetensors")) == ["a", "c"]
