"""The services that code sends things to: each is answered in this process, and what it gets is noted."""
