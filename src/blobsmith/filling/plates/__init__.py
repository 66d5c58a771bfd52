"""Taking what lies behind a thing from a plate: another shot of the scene, without the thing."""
