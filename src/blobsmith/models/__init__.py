"""Pretrained models: where they come from and where they run."""
