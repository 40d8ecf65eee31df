"""What the engine and its workers must agree on. Like the worker, it needs only Python 3.9's standard library."""
