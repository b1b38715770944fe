"""A built-in gives what Node.js gives, or is refused by name."""

import itertools
import json
import random
import subprocess

import pytest

from broker.plans.authoring.advice import RULES
from broker.plans.language import library
from tests.broker.plans.generated import METHODS, STATICS
from tests.broker.plans.samples import run, verdict_on
from tests.broker.plans.with_node import compared
from tests.support import program

NUMBERS = (
    "[0, -0, 1, -1.5, 0.5, 1.005, 2.5, 999.9996, 1234.5678, 999999, 12345678.9, 1e21, 1e-7, -0.0004, 0.256, NaN, 1 / 0]"
)
DATES = "[1772442245000, 1e9, 1703455200000, 1709208000000, 0].map((time) => new Date(time))"


def options(count, **choices):
    """Gives that many mixes of the options, in each of which some are left out."""
    draw = random.Random(1)
    for _ in range(count):
        chance = draw.random()
        yield json.dumps({name: draw.choice(values) for name, values in choices.items() if draw.random() < chance})


def test_numbers_are_formatted_as_in_node():
    mixes = options(
        200,
        style=["currency", "percent", "decimal"],
        currency=["USD", "EUR", "JPY", "CHF", "CAD", "INR"],
        minimumFractionDigits=[0, 1, 4],
        maximumFractionDigits=[0, 1, 5],
        minimumIntegerDigits=[1, 5],
        useGrouping=[True, False],
        signDisplay=["always", "exceptZero", "never"],
        notation=["standard", "compact"],
    )
    assert compared(f"{NUMBERS}.map(new Intl.NumberFormat('en-US', {mix}).format)" for mix in mixes) > 0.8


def test_dates_are_formatted_as_in_node():
    digits = ["numeric", "2-digit"]
    parts = dict.fromkeys(("year", "day", "hour", "minute", "second"), digits)
    parts |= {"weekday": ["long", "short", "narrow"], "month": [*digits, "long", "short"]}
    styles = {"dateStyle": ["full", "long", "medium", "short"], "timeStyle": ["long", "medium", "short"]}
    mixes = [
        *options(150, **parts, hour12=[True], hourCycle=["h23"], timeZoneName=["short"]),
        *options(40, **styles, hourCycle=["h23"]),
    ]
    forms = ["date.toLocaleDateString(ARGS)", "date.toLocaleTimeString(ARGS)", "date.toLocaleString(ARGS)"]
    forms.append("new Intl.DateTimeFormat(ARGS).format(date)")
    calls = (form.replace("ARGS", f"'en-US', {mix}") for mix in mixes for form in forms)
    assert compared(f"{DATES}.map((date) => {call})" for call in calls) > 0.5
    assert compared(["new Date(1e9).toLocaleTimeString('en-US', { hour12: false })"]) == 1


def test_text_is_ordered_as_in_node():
    draw, letters = random.Random(1), [*"aAbBzeEéÉèêëöøOoçñ _-.,/@(0129", "10", "李", "я", "ß", "😀"]
    words = ["".join(draw.choices(letters, k=draw.randint(0, 3))) for _ in range(600)]
    near = [(word, "".join(draw.choice([letter, letter.upper(), "e", "é"]) for letter in word)) for word in words]
    pairs = [*itertools.pairwise(words), *near, *itertools.pairwise(map(chr, range(32, 127)))]
    mixes = options(len(pairs), numeric=[True], sensitivity=["base", "accent"])
    calls = (
        f"{json.dumps(a)}.localeCompare({json.dumps(b)}, 'en', {mix})" for (a, b), mix in zip(pairs, mixes, strict=True)
    )
    assert compared(calls) > 0.8


def test_urls_are_read_and_changed_as_in_node():
    draw = random.Random(1)
    starts = ["https://", "HTTP://", "http:", "//", "", "/", "mailto:", "s3://", " https://a.example", "x:/"]
    pieces = [
        "a.example",
        "B",
        "/",
        "/",
        "\\",
        "..",
        ".",
        "%2e",
        ":",
        ":443",
        ":80",
        "@",
        "?",
        "#",
        "&",
        "=",
        "+",
        " ",
        "é",
    ]
    pieces += ["%zz", "%C3", "%E2%82", "'", "{", "1.2.3", "0x7f", "[::1]", "[1:0:0:2:0:0:0:3]", "\t", "😀", "~*!"]

    def text():
        return "".join(draw.choices(pieces, k=draw.randint(0, 5)))

    shown = "[u, u.origin, u.host, u.username, u.pathname, u.search, u.hash, [...u.searchParams], `${u.searchParams}`]"
    calls = []
    for _ in range(400):
        given = json.dumps([draw.choice(starts) + text(), "https://u:p@b.example:8/c/d?e#f"][: draw.randint(1, 2)])
        field = draw.choice(sorted(library.URL_FIELDS))  # Node 20 drops the port for text that the standard ignores.
        changes = [f"u.{field} = {json.dumps(('44' if field == 'port' else '') + text())}"]
        changes.append(f"u.searchParams.{draw.choice(['set', 'append', 'delete'])}('e', {json.dumps(text())})")
        calls.append(f"((u) => {shown})(new URL(...{given}))")
        calls.append(f"((u) => ({draw.choice(changes)}, {shown}))(new URL('https://b.example:8/c?e=1&a&e=2#f'))")
    assert compared(calls) > 0.8


def test_every_other_builtin_gives_what_node_gives():
    start = (
        "const list = [3, 'a', [1], null], map = new Map([[1, 2]]), set = new Set([1]), date = new Date(1e12), "
        "pattern = /a/g, url = new URL('https://a.example/?b=1&a=2'), later = Promise.resolve(1);"
    )
    # Node 20 lacks groupBy, the console's functions print, and what `parse` makes of odd text is left to each engine.
    names = [name for name in STATICS if not name.startswith(("console.", "Object.groupBy", "Date.parse", "Promise."))]
    names += [f"{owner}.{name}" for owner, methods in METHODS.items() if owner != "later" for name in methods]
    names += ["structuredClone", "URL.canParse", "new URLSearchParams", "Object.prototype.hasOwnProperty.call"]
    shown = "r?.next || r instanceof Map || r instanceof Set ? [...r] : typeof r === 'number' ? r.toPrecision(14) : r"
    arguments = ("1, 2", "'a', 'b'", "{ a: [date], b: list }, 'a'", "map", "pattern, '$&$&'")
    calls = (
        f"(() => {{ {start} const r = {name}({given}); return {shown} }})()" for name in names for given in arguments
    )
    assert compared(calls) > 0.9
    callback = "(x, y) => `${x}`.length - `${y}`.length"
    assert compared(f"['ab', 1, [2, 3]].{name}({callback})" for name in library.ITERATING) == 1
    assert compared(f"(() => {{ {start} return {name}() }})()" for name in names if ".to" in name) == 1


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("new Date().toLocaleDateString('de-DE')", "toLocaleDateString with the locale de-DE"),
        ("new Date().toLocaleString('en-US', { hour: 'numeric', timeZone: 'Asia/Tokyo' })", 'timeZone: "Asia/Tokyo"'),
        ("new Intl.NumberFormat(undefined, { style: 'unit' })", 'Intl.NumberFormat with the option style: "unit"'),
        ("new Intl.PluralRules()", "Intl.PluralRules"),
        ("Intl.getCanonicalLocales('en')", "Intl.getCanonicalLocales"),
        ("new Intl.DateTimeFormat().formatToParts()", "formatToParts"),
    ],
)
def test_what_is_lacking_is_denied_by_name(call, named):
    verdict = verdict_on(f"return {call}")
    assert verdict.decision == "deny" and named in verdict.reasons[0].message


def test_what_turns_out_to_be_lacking_ends_the_plan_whatever_it_catches():
    ending, calls = run("let tag = 'fr'; try { (1).toLocaleString(tag) } catch {} await tools.slack.post({})")
    assert (ending.code, calls) == ("script-error", []) and "the locale fr is not available" in ending.detail


def test_promises_race_as_in_node():
    script = "return [await Promise.race([(async () => await 1)(), 2]), await Promise.any([Promise.reject(1), 3])]"
    code = f"(async () => {{ {script} }})().then((result) => console.log(JSON.stringify(result)))"
    assert run(script)[0].result == json.loads(subprocess.check_output([program("node"), "-e", code])) == [2, 3]


def test_the_rules_for_a_model_name_what_exists():
    assert all(name in RULES for name in ("Intl.NumberFormat", "structuredClone", "race", "toSorted", "en-US"))
