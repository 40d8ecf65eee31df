"""A set of versions of a project, with the workers, the budget and the cache that work on them uses."""
