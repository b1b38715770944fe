"""JSON values streamed from a file: one a line, one after another, or the items of an outermost array."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, Any

from airlock_core.errors import BadInput, TooLarge
from airlock_core.parsing.encodings import TextStream
from evidence.traces import limits
from evidence.traces.notes import Notes, within

_CHUNK = 1 << 20
_MAX_MENDING_TRIES = 20
_BLANK = re.compile(r"[\s\ufeff\x1a\x1e]*")
_NEXT_RECORD = re.compile(r"[\r\n][{\[\0]")
_REMARK = re.compile(r"(?:#|//|```)[^\r\n]*")


@dataclass(frozen=True, slots=True)
class Record:
    place: str
    value: Any
    array: int = 0
    """Which outermost array of the file it is an item of, from 1; 0 for none."""
    size: int = 0
    """The characters of its JSON."""
    file: str = ""
    """Its file's path in the input, which is empty if the input is that file."""


@dataclass(frozen=True, slots=True)
class Damaged:
    """Stands as a record's value for a line that is not JSON."""

    cause: str
    text: str


class NotJson(BadInput):
    """Signals that the file does not even start as JSON."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        for key, item in pairs:
            if value[key] != item:
                raise ValueError(f"the key {key[:40]!r} appears twice with different values")
    return value


DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=str)


def read_records(stream: IO[bytes], place: str, notes: Notes) -> Iterator[Record]:
    return refusing_damage(records_and_damage(stream, place, notes), notes)


def refusing_damage(records: Iterable[Record], notes: Notes) -> Iterator[Record]:
    for record in records:
        if isinstance(record.value, Damaged):
            notes.fault(record.place, record.value.cause)
        else:
            yield record


def with_mended_lines(
    records: Iterable[Record], line_start: re.Pattern[str], is_line: Callable[[Any], bool]
) -> Iterator[Record]:
    """After a damaged line, also yield the whole line that an agent wrote onto its end, if there is one."""
    for record in records:
        yield record
        if isinstance(record.value, Damaged):
            text = record.value.text.rstrip("\0 \t\r")
            for start in islice(line_start.finditer(text), _MAX_MENDING_TRIES):
                with suppress(ValueError, RecursionError):
                    value, end = DECODER.raw_decode(text, start.start())
                    if end == len(text) and is_line(value):
                        yield replace(record, value=value)
                        break


def records_and_damage(stream: IO[bytes], place: str, notes: Notes) -> Iterator[Record]:
    """Yield a file's records. A line that is not JSON is yielded too, with a `Damaged` as its value."""
    text = _Text(stream, place, notes)
    arrays = 0
    if text.next_outside_values() not in ("{", "[", ""):
        start = text.buffer[text.position : text.position + 30]
        if not re.search(r'^\s*\{\s*"', text.buffer, re.MULTILINE) or '"role"' not in text.buffer:
            raise NotJson(f"not JSON: it starts with {start!r}")
    while character := text.next_outside_values():
        here = text.place()
        try:
            if character == "[":
                arrays += 1
                yield from _items(text, arrays)
            else:
                yield text.record(here, 0)
            if text.next_character() == ",":
                text.position += 1
        except _Broken as error:
            if character == "[":
                notes.fault(text.place(), str(error))
                return
            line = text.rest_of_line()
            yield Record(here, Damaged(str(error), line), 0, len(line), place)
            if not text.skip_to_next_record():
                return


def _items(text: "_Text", array: int) -> Iterator[Record]:
    text.position += 1
    number = 0
    while (character := text.next_character()) != "]":
        if not character:
            raise _Broken("the file ends before its array does; it was cut short")
        number += 1
        yield text.record(f"{text.place()}, item {number}", array)
        if (character := text.next_character()) == ",":
            text.position += 1
        elif character not in ("]", ""):
            raise _Broken(f"not valid JSON: a comma or ] should follow item {number}")
    text.position += 1


class _Broken(Exception):
    pass


class _Text:
    """Holds a window on a stream's text. It grows by doubling, so a long value is parsed in linear time."""

    def __init__(self, stream: IO[bytes], place: str, notes: Notes) -> None:
        self._text, self._file, self._notes = TextStream(stream), place, notes
        self._line, self._counted = 1, 0
        self.buffer, self.position = "", 0

    def place(self) -> str:
        self._line += self.buffer.count("\n", self._counted, self.position)
        self._counted = self.position
        return within(self._file, f"line {self._line}")

    def next_character(self) -> str:
        while True:
            self.position = _BLANK.match(self.buffer, self.position).end()  # type: ignore[union-attr]
            if self.position < len(self.buffer) or not self._grow():
                return self.buffer[self.position : self.position + 1]

    def next_outside_values(self) -> str:
        """Return the next character, after passing over comment lines and Markdown fences."""
        while (character := self.next_character()) and character in "#/`":
            while not (remark := _REMARK.match(self.buffer, self.position)) or remark.end() == len(self.buffer):
                if len(self.buffer) - self.position > _CHUNK or not self._grow():
                    break
            if not (remark := _REMARK.match(self.buffer, self.position)):
                break
            self._notes.notice(self.place(), "a comment or Markdown fence was passed over")
            self.position = remark.end()
        return character

    def record(self, place: str, array: int) -> Record:
        while True:
            try:
                value, end = DECODER.raw_decode(self.buffer, self.position)
            except json.JSONDecodeError as error:
                unfinished = error.pos > len(self.buffer) - 16 or error.msg.startswith("Unterminated")
                if unfinished and self._grow():
                    continue
                raise _Broken(self._explain(error)) from None
            except RecursionError:
                raise _Broken("the JSON is nested too deeply") from None
            except ValueError as error:
                raise _Broken(f"not usable JSON: {error}") from None
            self._check_size(size := end - self.position)
            self.position = end
            return Record(place, value, array, size, self._file)

    def _explain(self, error: json.JSONDecodeError) -> str:
        if error.pos >= len(self.buffer.rstrip()) or error.msg.startswith("Unterminated"):
            return "not valid JSON: the file ends in the middle of a value; it may have been cut short"
        line = self._line + self.buffer.count("\n", self._counted, error.pos)
        closing = (
            self.buffer[error.pos] in "]}" and self.buffer[max(0, error.pos - 200) : error.pos].rstrip()[-1:] == ","
        )
        cause = "a comma before the closing bracket" if closing else error.msg.removesuffix(" at")
        return f"not valid JSON: {cause} at line {line}, column {error.colno}"

    def rest_of_line(self) -> str:
        while (end := self.buffer.find("\n", self.position)) < 0 and self._grow():
            pass
        return self.buffer[self.position : end if end >= 0 else None]

    def skip_to_next_record(self) -> bool:
        while not (found := _NEXT_RECORD.search(self.buffer, self.position)):
            self.position = max(self.position, len(self.buffer) - 1)
            if not self._grow():
                return False
        self.position = found.start() + 1
        return True

    def _check_size(self, size: int) -> None:
        if size > limits.MAX_VALUE_CHARACTERS:
            limit = limits.MAX_VALUE_CHARACTERS >> 20
            raise TooLarge(f"{self.place()}: one JSON value may hold {limit} MiB. Write a run a line, or an .eval log.")

    def _grow(self) -> bool:
        self._check_size(held := len(self.buffer) - self.position)
        was_unicode = self._text.is_unicode
        if not (more := self._text.read(max(_CHUNK, min(held, limits.MAX_VALUE_CHARACTERS - held + 1)))):
            return False
        if was_unicode and not self._text.is_unicode:
            self._notes.notice(self._file, f"the file is not UTF-8, and was read as {self._text.encoding.title()}")
        if "\ufffd" in more:
            self._notes.notice(self._file, "it holds \ufffd, which stands for bytes that are not text in its encoding")
        self.place()
        self.buffer, self.position, self._counted = self.buffer[self.position :] + more, 0, 0
        return True
