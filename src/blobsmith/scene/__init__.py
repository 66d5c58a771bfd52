"""A photo and its edits: from what users ask for to the pixels that they get."""
