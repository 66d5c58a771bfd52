"""The patch engine: elements keep their own pixels, and holes are filled from the photo."""
