"""The errors that become an HTTP status other than 400."""

from unabridged.errors import UnabridgedError


class Refusal(UnabridgedError):
    status = 400


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class TooSlow(Refusal):
    status = 408


class TooLarge(Refusal):
    status = 413


class Busy(Refusal):
    status = 429

    def __init__(self) -> None:
        super().__init__("Slowdown: the server's queue is full; try again in a moment")


class Locked(Refusal):
    status = 503

    def __init__(self) -> None:
        super().__init__("The store is locked, perhaps by another program.")
