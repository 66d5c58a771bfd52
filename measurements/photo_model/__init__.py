"""Judging a `photo` model: make the `sets`, lay out its `table`, and test `recognition` blind."""
