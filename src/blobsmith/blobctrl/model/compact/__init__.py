"""A small BlobCtrl on pixels, without text, that a CPU can train from scratch."""
