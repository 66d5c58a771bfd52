"""The web editor: an HTTP API over scenes, and the page that uses it."""
