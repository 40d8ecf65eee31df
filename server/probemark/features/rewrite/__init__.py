"""A model's rewrite, offered only once the engine has compared it."""
