import io

import pytest

from airlock_core.parsing.encodings import TextStream, decode

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "cp1252"]
TEXTS = ["{}", "id,name\n1,É", "a,€", '["“x”", "ÅÄÖ"]\r\n', "x" * 9000 + "Müller\n" + "y" * 9000 + "ß"]


def streamed(data, size):
    return "".join(TextStream(io.BytesIO(data)).pieces(size))


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_short_and_long_texts_read_alike_in_every_encoding(text, encoding):
    data = text.encode(encoding)
    assert decode(data) == streamed(data, 7) == streamed(data, 1 << 20) == text


def test_big_endian_text_with_a_mark_may_start_in_any_script():
    data = "\ufeff日本語\n😀".encode("utf-16-be")
    assert decode(data) == streamed(data, 9) == "日本語\n😀"


def test_one_torn_character_does_not_spoil_the_rest_of_a_stream():
    data = "日本\n".encode() + "語".encode()[:2] + "\n語\n".encode()
    assert streamed(data, 100) == "日本\n\ufffd\n語\n"
