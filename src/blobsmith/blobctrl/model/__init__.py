"""The dual-branch diffusion model, on Stable Diffusion's latents or on pixels."""
