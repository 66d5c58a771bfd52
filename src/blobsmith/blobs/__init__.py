"""Blobs: ellipses that are also Gaussians (BlobCtrl, arXiv 2503.13434)."""
