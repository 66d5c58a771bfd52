"""The BlobCtrl engine: getting from a crop of the photo to the model, and back."""
