"""Painting on the finished picture: healing, cloning, and bringing back what was there."""
