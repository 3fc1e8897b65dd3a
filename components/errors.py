"""Errors whose message is written for the user: one sentence with the cause and the remedy."""


class UserError(Exception):
    """Shown as it is, on the page and in the CLI. Any other exception is a bug."""


class InputError(UserError):
    """A field, flag or file that cannot be used."""


class ModelError(UserError):
    """A model that cannot be found, loaded or reached."""
