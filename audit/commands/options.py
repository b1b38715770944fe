"""Options that the commands of providers and auditors share."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from airlock_core import clock


class MomentType(click.ParamType):
    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return clock.now() if value == "now" else clock.from_datetime(datetime.fromisoformat(value.upper()))
        except ValueError:
            self.fail(f"{value!r} is not a time such as 2026-01-31 or 2026-01-31T12:00:00Z. Without a zone it is UTC.")


FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)

from_option = click.option("--from", "start", required=True, type=MomentType(), help="UTC, unless it names a zone.")
to_option = click.option("--to", "end", required=True, type=MomentType(), help="Not included. `now` works.")


def _checked_id(_context: click.Context, _parameter: click.Parameter, audit_id: str) -> str:
    if not audit_id.replace("-", "").isalnum() or not audit_id.isascii():
        raise click.BadParameter(f"{audit_id!r} is not an audit's id.")
    return audit_id


audit_argument = click.argument("audit_id", metavar="AUDIT", callback=_checked_id)
