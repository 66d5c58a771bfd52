"""Beta diffusion (Zhou et al., arXiv 2309.07867): schedules, the process and its sampler."""
