"""Making cases: from COCO-format data, or from photos whose answer is known."""
