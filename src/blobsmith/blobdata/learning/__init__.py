"""Self-supervised training: any photo is the result of an edit that we can make up."""
