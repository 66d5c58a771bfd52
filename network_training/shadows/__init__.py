"""Training the shadow finder. `src/blobsmith/shadows/CARD.md` gives the commands."""
