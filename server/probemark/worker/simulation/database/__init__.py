"""The scratch databases, their rows, and the libraries that map classes to them."""
