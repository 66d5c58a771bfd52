"""How large a thing looks at each place on the ground."""
