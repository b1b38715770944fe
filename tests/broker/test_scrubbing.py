import base64
import html
import json
import random
import string
import urllib.parse

from hypothesis import given
from hypothesis import strategies as st

from broker.calls.scrubbing import REMOVED, Scrubber

SECRETS = st.text(string.ascii_letters + string.digits + string.punctuation, min_size=12, max_size=30).filter(
    lambda s: len(set(s)) > 6
)
SPELLINGS = [
    str,
    urllib.parse.quote,
    lambda text: urllib.parse.quote(urllib.parse.quote(text, safe="")),
    lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
    lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    lambda text: "".join(f"\\u{ord(char):04X}" for char in text),
    lambda text: text.encode().hex(),
    html.escape,
]


@given(SECRETS, st.sampled_from(SPELLINGS))
def test_secret_is_removed_however_it_is_escaped(secret, spell):
    cleaned = Scrubber([f"Bearer {secret}"]).clean({"said": [f"« {spell(secret)} »"]})["said"][0]
    assert cleaned.replace("\\", "").replace("25", "").startswith(f"« {REMOVED}") and spell(secret) not in cleaned


@given(SECRETS, st.integers(0, 80), st.sampled_from([base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes]))
def test_secret_is_removed_from_base64_wherever_it_starts(secret, offset, encode):
    assert REMOVED in Scrubber([secret]).clean(encode(b"." * offset + secret.encode() + b"...").decode())


def test_password_inside_basic_authentication_is_removed():
    assert (
        Scrubber(["Basic " + base64.b64encode(b"me:open sesame").decode()]).clean("it is open sesame")
        == f"it is {REMOVED}"
    )


def test_binary_content_stays_valid_and_other_content_stays_whole():
    image = {"type": "image", "data": base64.b64encode(b"\x89PNG top-secret \xff").decode()}
    assert base64.b64decode(Scrubber(["top-secret"]).clean(image)["data"]) == b"\x89PNG " + REMOVED.encode() + b" \xff"
    harmless = {"a": [1, 2.5, None, True, "top", "secret"]}
    assert Scrubber(["top-secret"]).clean(harmless) == harmless


def test_among_many_secrets_each_is_removed_and_an_end_alone_is_not():
    secrets = [f"key-{number}-é-{number * 7919:012d}" for number in range(40)]
    said = {"text": f"\ud800 {secrets[3]}, {secrets[39]} and {secrets[20][-12:]}", secrets[17]: 12345678}
    assert Scrubber([*secrets, "2345"]).clean(said) == {
        "text": f"\ud800 {REMOVED}, {REMOVED} and {secrets[20][-12:]}",
        REMOVED: REMOVED,
    }


def test_secrets_that_overlap_leave_no_part_behind():
    assert Scrubber(["abcd-efgh", "efgh-ijkl", "secret"]).clean("abcd-efgh-ijkl!") == f"{REMOVED}!"


def test_longest_credential_is_removed():
    secret = "".join(random.Random(1).choices(string.printable[:94], k=8192))
    assert Scrubber([secret]).clean(f"<{urllib.parse.quote(secret)}>") == f"<{REMOVED}>"
