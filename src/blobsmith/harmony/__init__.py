"""Making a new element look as if it had been photographed with the rest."""
