"""Real inputs: runs a command with the recorder in it, and stores a sample of the calls that it makes."""
