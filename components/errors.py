"""Errors whose message is written for the user: one sentence with the cause and the remedy."""

import sqlite3

from pydantic import ValidationError


class UserError(Exception):
    """Shown as it is, on the page and in the CLI. Any other exception is a bug."""


class InputError(UserError):
    """A field, flag or file that cannot be used."""


class ModelError(UserError):
    """A model that cannot be found, loaded or reached."""


def explain(error: BaseException) -> str:
    """One line for the user, whatever went wrong."""
    match error:
        case UserError():
            return str(error)
        case BaseExceptionGroup():
            return explain(error.exceptions[0])
        case ValidationError():
            problem = error.errors()[0]
            field = " ".join(str(part) for part in problem["loc"]).replace("_", " ")
            reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
            if problem["type"] == "value_error":
                return f"{reason[0].upper()}{reason[1:]}."
            return f"Invalid {field}: {reason[0].lower()}{reason[1:]}."
        case sqlite3.Error(sqlite_errorcode=sqlite3.SQLITE_FULL):
            return "The disk is full; free some space, then resume the run."
        case MemoryError():
            return "The machine ran out of memory; use a smaller input or a smaller model."
        case OSError(strerror=str(reason)):
            return f"{reason}: {error.filename}." if error.filename else f"{reason}."
        case _:
            return f"Something went wrong ({type(error).__name__}); studiolo.log in the data folder has the details."


def first_line(error: BaseException) -> str:
    """The gist of a library's error, to quote inside one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:300].rstrip(". ") if lines else type(error).__name__
