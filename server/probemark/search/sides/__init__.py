"""The versions in a search: their code in play, what each did with an input, and which of their edits ran."""
