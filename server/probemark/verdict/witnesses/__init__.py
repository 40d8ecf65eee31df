"""Evidence from running the results that users have pinned."""
