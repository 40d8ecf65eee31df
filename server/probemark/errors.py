"""The one error that reaches users as a message."""


class UserError(Exception):
    """Something that the user can put right. The text names the cause and the way out."""


class NoModel(UserError):
    """The user has yet to set up a language model."""
