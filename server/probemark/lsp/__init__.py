"""The language server: translates between the protocol and the engine. It decides nothing."""
