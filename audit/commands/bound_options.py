"""Options that `bound` and `sample-size` share."""

from decimal import Decimal
from typing import Any

import click

from audit.bounds.methods import DEFAULT_METHOD, METHODS


class Rate(click.ParamType):
    name = "rate"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).strip()
        try:
            return float(Decimal(text[:-1]) / 100) if text.endswith("%") else float(text)
        except (ValueError, ArithmeticError):
            self.fail(f"{text!r} is not a rate such as 0.001 or 0.1%.", param, ctx)


RATE = Rate()

confidence_option = click.option("--confidence", type=RATE, default=0.95, show_default=True, help="As 0.95 or 95%.")
method_option = click.option(
    "--method", type=click.Choice(list(METHODS), case_sensitive=False), default=DEFAULT_METHOD, show_default=True
)
