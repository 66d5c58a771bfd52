"""From a click, a box, a word or a file to a mask."""
