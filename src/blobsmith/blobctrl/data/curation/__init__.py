"""From photos, with or without masks, to a dataset."""
