"""What all parts of the simulation share."""
