"""Beta diffusion (Zhou et al., arXiv 2309.07867), its Gaussian baseline, and their samplers."""
