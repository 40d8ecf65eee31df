"""The only place where users' code runs. Standard library alone, Python 3.9 and later, relative imports only."""
