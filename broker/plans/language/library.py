"""Lists the built-in functions that a plan may use.

The analysis models exactly these, and the engine removes the rest.
"""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DATE_PARTS = ("FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds", "Milliseconds")

COMPUTING = _names(
    "charAt charCodeAt codePointAt endsWith includes indexOf lastIndexOf localeCompare match matchAll normalize "
    "padEnd padStart repeat replace replaceAll search split startsWith substr substring toLowerCase toUpperCase "
    "toLocaleLowerCase toLocaleUpperCase trim trimEnd trimStart toString valueOf toFixed toPrecision toExponential "
    "toLocaleString join test exec has hasOwnProperty getTime getTimezoneOffset toISOString toJSON toDateString "
    "toTimeString toUTCString toLocaleDateString toLocaleTimeString getAll"
) | {f"get{zone}{part}" for zone in ("", "UTC") for part in _DATE_PARTS}
COPYING = _names("slice concat flat toReversed toSpliced with keys values entries")
PICKING = _names("at get")
CHANGING = _names("push pop shift unshift splice reverse fill add set delete clear setTime append") | {
    f"set{zone}{part}" for zone in ("", "UTC") for part in _DATE_PARTS
}
ITERATING = _names(
    "map flatMap forEach filter find findLast findIndex findLastIndex some every sort toSorted reduce reduceRight"
)
CHAINING = _names("then catch finally")
METHODS = COMPUTING | COPYING | PICKING | CHANGING | ITERATING | CHAINING
OF_PARAMETERS = _names("append getAll")
"""Only a `URLSearchParams` has these, so a plan's own objects may use the names freely."""
BOUND = _names("format compare")
"""The objects of `Intl` hold these as functions of their own, which may be passed around."""

ERRORS = _names("Error TypeError RangeError SyntaxError")
CONSTRUCTORS = ERRORS | _names("Array Date Map Set RegExp")
FUNCTIONS = _names(
    "String Number Boolean parseInt parseFloat isNaN isFinite encodeURIComponent decodeURIComponent encodeURI "
    "decodeURI btoa atob"
)
CONSTANTS = _names("undefined NaN Infinity")
STATICS = {
    "Math": _names(
        "abs ceil floor round trunc sign min max pow sqrt cbrt exp log log2 log10 hypot sin cos tan asin acos atan "
        "atan2 random PI E LN2 LN10 SQRT2"
    ),
    "JSON": _names("parse stringify"),
    "Number": _names(
        "isInteger isFinite isNaN isSafeInteger parseInt parseFloat EPSILON MAX_SAFE_INTEGER MIN_SAFE_INTEGER "
        "MAX_VALUE MIN_VALUE POSITIVE_INFINITY NEGATIVE_INFINITY"
    ),
    "String": _names("fromCharCode fromCodePoint"),
    "Date": _names("now parse UTC"),
    "Array": _names("isArray from of"),
    "Object": _names("keys values entries fromEntries assign freeze hasOwn groupBy"),
    "Promise": _names("all allSettled any race resolve reject"),
    "console": _names("log info warn error debug table dir"),
}
ONLY_CALLED = _names("Array.from Array.of") | {
    f"{owner}.{name}" for owner in ("Object", "Promise") for name in STATICS[owner]
}
"""These keep or change what they are given, so they cannot be passed around as values."""
GLOBALS = CONSTRUCTORS | FUNCTIONS | CONSTANTS | frozenset(STATICS)

URL_TYPES = _names("URL URLSearchParams")
INTL_TYPES = _names("Intl.NumberFormat Intl.DateTimeFormat Intl.Collator")
HOST_FUNCTIONS = _names("structuredClone URL.canParse")
HOST_GLOBALS = URL_TYPES | _names("Intl structuredClone")
"""QuickJS lacks these, so the scripts in `engine/` supply them. A plan that does not use one may declare its name."""
URL_FIELDS = _names("href protocol username password host hostname port pathname search hash")

FORBIDDEN_NAMES = _names("eval Function require globalThis arguments")
FORBIDDEN_KEYS = _names(
    "constructor prototype __proto__ __defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__"
)
HOOKS = _names("toString valueOf toJSON toLocaleString then")
"""The engine calls these by itself, where the script shows no call, so a plan may not define them."""

INHERITED = {
    "array": ITERATING | COPYING | _names("push pop shift unshift splice reverse fill at join includes indexOf"),
    "Map": _names("get set has delete clear forEach keys values entries"),
    "Set": _names("add has delete clear forEach keys values entries"),
    "promise": CHAINING,
}


def summary() -> str:
    """List the library briefly, for a model that writes a plan."""
    methods = sorted(name for name in METHODS | BOUND if not name.endswith(_DATE_PARTS))
    statics = (f"{owner}.{{{','.join(sorted(names))}}}" for owner, names in STATICS.items())
    return (
        f"With new: {', '.join(sorted(CONSTRUCTORS | URL_TYPES | INTL_TYPES))}. "
        f"Functions: {', '.join([*sorted(FUNCTIONS | HOST_FUNCTIONS), *statics])}. "
        f"Methods: {', '.join(methods)}, and a Date's getters and setters."
    )
