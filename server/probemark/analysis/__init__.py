"""What can be known about code without running it: who uses what, and what an edit touches."""
