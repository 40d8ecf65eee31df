"""Evidence on what is no function or class: a file as a whole, its own statements, and its constants."""
