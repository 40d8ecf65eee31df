"""The commands that compare versions, and those that feed a comparison."""
