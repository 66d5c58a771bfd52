"""What lies around a thing: neighbours in front of it or behind, and what it would strand."""
