"""An input as a tree (a recipe), and as the Python text that runs."""
