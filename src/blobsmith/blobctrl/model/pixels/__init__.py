"""BlobCtrl on pixels and without text, small enough for a CPU to train."""
