"""The same verdicts in review: merges, hooks, and reports for CI systems."""
