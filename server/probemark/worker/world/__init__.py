"""What code sees of the outside world, and what it may do to it."""
