"""Measurements beside peers. Run one from the top folder, as `python -m benchmarks.fill`."""
