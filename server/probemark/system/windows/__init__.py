"""Windows. It has no fork and no signals that interrupt, and its pipes cannot be polled."""
