"""Soft outlines: how much of each pixel a thing covers, and its colours without the background."""
