"""What judges a `photo` model: `sets`, `rivals`, a `table`, and a blind test of `recognition`."""
