"""Finding a shadow without a model. It works on even ground, for a shadow that hugs its thing."""
