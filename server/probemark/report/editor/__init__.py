"""The words of an editor's lenses, hovers and messages."""
