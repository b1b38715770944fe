import sys

import click

from airlock_core.commands.terminal import json_option, print_json, say
from airlock_core.errors import AirlockError
from airlock_core.operations.startup import open_service


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check keys, database, queue, worker, disk and alarms. Exits 1 if one of them fails."""
    try:
        open_service(migrate=False)
    except AirlockError as error:
        rows = [("fail", "database and keys", error.detail)]
    else:
        from airlock_core.operations.diagnosis import diagnose

        rows = [("ok", "database", "up to date"), *((found.verdict, found.part, found.detail) for found in diagnose())]
    problems = [f"{part}: {detail}" for verdict, part, detail in rows if verdict == "fail"]
    if as_json:
        checks = [dict(zip(("verdict", "part", "detail"), row, strict=True)) for row in rows]
        print_json({"ok": not problems, "problems": problems, "checks": checks})
    else:
        say("\n".join(f"{verdict:5} {part}: {detail}" for verdict, part, detail in rows))
    sys.exit(1 if problems else 0)
