"""Finding a shadow without a model: one that hugs its element, on even ground."""
