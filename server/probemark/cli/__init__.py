"""The terminal: parses arguments and presents results. It decides nothing."""
