"""What users ask for: the options, the kinds of edit, and recipes."""
