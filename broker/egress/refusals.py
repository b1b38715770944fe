"""Says why a request got no results."""

from airlock_core.errors import AirlockError


class Refusal(AirlockError):
    """Says why the gate refused a request.

    `code` is the status that the audit records. The text never repeats the query, the address or the page.
    """

    def __init__(self, status: str, detail: str) -> None:
        super().__init__(detail, code=status)
