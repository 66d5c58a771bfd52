"""Beta diffusion models of data that lives in a range."""
