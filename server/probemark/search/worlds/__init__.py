"""The part of a search that builds worlds, and reaches a target through routes and commands."""
