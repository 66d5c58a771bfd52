"""Models of small images."""
