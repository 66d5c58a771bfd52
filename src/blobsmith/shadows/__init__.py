"""Shadows: finding an element's own, taking it off the ground, and putting one on."""
