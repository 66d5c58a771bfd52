"""Training the mender. `src/blobsmith/filling/guides/CARD.md` gives the commands."""
