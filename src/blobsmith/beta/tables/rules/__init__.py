"""Rules between columns: what they are, how they are found, and how users write them."""
