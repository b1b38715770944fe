"""Reads `text/event-stream` as the HTML standard defines it, with no I/O."""

import re

_LINE_END = re.compile(rb"\r\n|\n|\r")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class EventStream:
    """Reads one connection's bytes, in chunks that may be cut anywhere."""

    def __init__(self) -> None:
        self.last_id = ""
        """This is the id of the latest whole event that had one. A stream can be resumed after it."""
        self.retry_seconds: float | None = None
        self._unfinished = bytearray()
        self._first_line, self._after_return = True, False
        self._data: list[bytes] = []
        self._type, self._id = b"", ""

    def feed(self, chunk: bytes) -> list[bytes]:
        """Return the data of each message that this chunk completes.

        Empty ones, and other types of event, are passed over.
        """
        if not chunk:
            return []
        *lines, rest = _LINE_END.split(chunk.removeprefix(b"\n") if self._after_return else chunk)
        self._after_return = chunk.endswith(b"\r")
        if lines:
            lines[0], self._unfinished = bytes(self._unfinished) + lines[0], bytearray()
            if self._first_line:
                lines[0], self._first_line = lines[0].removeprefix(_BYTE_ORDER_MARK), False
        self._unfinished += rest
        return [data for line in lines if (data := self._take(line))]

    def _take(self, line: bytes) -> bytes | None:
        if not line:
            data, is_message = b"\n".join(self._data), self._type in (b"", b"message")
            self._data, self._type, self.last_id = [], b"", self._id
            return data.strip() if is_message else None
        name, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if name == b"data":
            self._data.append(value)
        elif name == b"event":
            self._type = value
        elif name == b"id" and b"\0" not in value:
            self._id = value.decode(errors="replace")
        elif name == b"retry" and value.isdigit() and len(value) < 10:
            self.retry_seconds = int(value) / 1000
        return None
