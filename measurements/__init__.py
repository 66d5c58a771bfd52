"""Measurements beside peers. Run one from the top folder, as `python -m measurements.fill`."""
