"""Scripts that rebuild the small networks which ship in the package."""
