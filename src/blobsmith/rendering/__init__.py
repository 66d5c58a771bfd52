"""From a stack of layers to pixels: planning, holes, placements, pasting back and layered files."""
