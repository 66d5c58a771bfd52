"""A blind comparison of two versions: choose `cases`, `draw` them, make `sheets`, and `tally`."""
