"""Training the ranker of a click's masks. `src/blobsmith/selection/CARD.md` has the commands."""
