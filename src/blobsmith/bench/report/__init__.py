"""From records to figures, as JSON and as one page."""
