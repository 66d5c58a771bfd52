"""Making cases from COCO-format data."""
