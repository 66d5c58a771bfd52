"""Filling a hole with a few large pieces of the photo, which keep what small patches scramble."""
