"""Read-only answers about a document: lenses, hovers, hints, and what the cursor is on."""
