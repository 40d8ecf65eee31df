"""The recorder. Unlike the rest of the worker it runs outside the sandbox, inside the user's own command."""
