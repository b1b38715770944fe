"""Words that commands and pages share."""


def counted(number: int, noun: str) -> str:
    """Give “1 run” or “1,200 runs”. A noun whose plural is not regular is given as `entry,entries`."""
    one, _, many = noun.partition(",")
    return f"{number:,} {one if number == 1 else many or one + 's'}"
