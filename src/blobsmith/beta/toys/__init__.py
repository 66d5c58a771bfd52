"""The paper's two toy experiments."""
