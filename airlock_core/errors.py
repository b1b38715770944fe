"""The one error family. It is defined in the client, so that programs catch the same classes with either."""

from airlock_client.errors import (
    AirlockError,
    BadInput,
    Conflict,
    Forbidden,
    MissingExtra,
    NotFound,
    Problem,
    TooLarge,
    TooOften,
    Unauthenticated,
    Unavailable,
    Unreachable,
)

__all__ = [
    "AirlockError",
    "BadInput",
    "Conflict",
    "Forbidden",
    "MissingExtra",
    "NotFound",
    "Problem",
    "TooLarge",
    "TooOften",
    "Unauthenticated",
    "Unavailable",
    "Unreachable",
]
