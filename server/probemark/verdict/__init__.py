"""The one pipeline from an edit to its verdict: it gathers evidence, and a pure function decides."""
