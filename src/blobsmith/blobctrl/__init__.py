"""BlobCtrl (arXiv 2503.13434): its model, its data and its training."""
