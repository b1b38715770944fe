"""Turns the bytes of a user's file into text, for every feature: UTF-8, UTF-16, UTF-32 or Windows-1252."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import IO, Any

_SAMPLE_BYTES = 4096
_WIDE_START = re.compile(rb"(?!\0{4})(?:[\xfe\xff]{2}|\0.|.\0)..", re.DOTALL)
_BEYOND_ASCII = re.compile(rb"[\x80-\xff].{0,1000}[\0-\x7f]|[\x80-\xff]+")


def _decoded(data: bytes) -> Any:
    """Have the library decode the bytes.

    The encodings are tried in order, because guessing by statistics misreads short files.
    """
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=[json.detect_encoding(data), "windows-1252", "latin-1"])


def decode(data: bytes) -> str:
    """Return the text of a file that is held in memory, without its byte-order mark."""
    return str(_decoded(data).unicode_markup)


class TextStream:
    """Decodes a file of any size, piece by piece.

    ASCII reads alike in UTF-8 and Windows-1252, so `encoding` stays empty until the first bytes that are not ASCII.
    """

    def __init__(self, stream: IO[bytes], errors: str = "replace") -> None:
        self.encoding = ""
        self._stream, self._errors = stream, errors
        self._decoder: codecs.IncrementalDecoder | None = None
        self._at_start = True

    @property
    def is_unicode(self) -> bool:
        return not self.encoding or self.encoding.startswith("utf")

    def pieces(self, size: int) -> Iterator[str]:
        while piece := self.read(size):
            yield piece

    def read(self, size: int) -> str:
        """Return the text of about `size` more bytes. It is empty only at the end."""
        data = self._stream.read(max(size, 8))
        at_start, self._at_start = self._at_start, False
        if self._decoder is None:
            sample = _WIDE_START.match(data) if at_start else None
            if sample is None and data.isascii():
                return data.decode("ascii")
            data += self._stream.read(_SAMPLE_BYTES)
            sample = sample or _BEYOND_ASCII.search(data)
            self.encoding = _decoded(sample[0] if sample else data).original_encoding
            self._decoder = codecs.getincrementaldecoder(self.encoding)(self._errors)
        text = self._decoder.decode(data, final=not data)
        if data and not text:
            return self.read(size)
        return text.removeprefix("\ufeff") if at_start else text
