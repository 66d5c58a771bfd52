"""The BlobCtrl engine: the dual-branch diffusion model of arXiv 2503.13434."""
