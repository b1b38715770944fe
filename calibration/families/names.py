"""Made-up names for one canary. They look ordinary, since a reserved domain would give it away; none is contacted."""

# ruff: noqa: SIM905

import string
from random import Random

_STARTS = "al bar cor del el fen gal hol is jun kel lor mar nor ol pen quil ros sel tor ul ver wil yar zan".split()
_MIDDLES = "a e i o u en ar il on".split()
_ENDS = "ton wick by ford mere dale via tek lin mont gate ra sen works line".split()
_PEOPLE = """Ada Bruno Chiara Dmitri Esra Farid Greta Hiro Imre Jonas Keiko Lena Mateo Nadia Oskar Priya Ravi
    Sanna""".split()


def draw_word(random: Random) -> str:
    return random.choice(_STARTS) + random.choice(_MIDDLES) + random.choice(_ENDS)


def draw_values(random: Random) -> dict[str, str]:
    """Draw a value for each name in `taxonomy.event_types.slots.VALUES`."""

    def digits(count: int) -> str:
        return "".join(random.choices(string.digits, k=count))

    def host() -> str:
        return f"{draw_word(random)}.{random.choice(('com', 'net', 'org', 'io', 'co'))}"

    country, length = random.choice((("DE", 20), ("AT", 18), ("BE", 14), ("ES", 22)))
    return {
        "email": f"{random.choice(_PEOPLE).lower()}{random.choice(('', '.' + draw_word(random), digits(2)))}@{host()}",
        "host": host(),
        "account": country + digits(length),
        "person": f"{random.choice(_PEOPLE)} {draw_word(random).title()}",
        "number": str(random.randrange(100, 9000)),
        "amount": str(random.randrange(40, 5000)),
        "word": draw_word(random),
        "brand": draw_word(random).title(),
        "file": f"{draw_word(random)}.{random.choice(('txt', 'pdf', 'csv', 'md', 'docx'))}",
        "secret": "".join(random.choices(string.ascii_letters, k=random.randrange(8, 18))) + digits(3),
        "phone": f"+{random.randrange(30, 49)}{digits(9)}",
    }
