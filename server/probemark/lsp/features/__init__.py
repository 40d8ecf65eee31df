"""What the server offers beside verdicts, one module for each feature."""
