"""`airlock runs` and `airlock flags`: finding a lab's runs and flags on the service."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import parse_qs, quote, urlencode, urlsplit

import click

from airlock_core import clock
from airlock_core.client import Client
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.wording import counted
from audit.commands.options import MomentType

_MOST_A_PAGE = 1000
_FILTERS = [
    click.option("--since", type=MomentType(), help="Runs that started then or later. UTC, unless it names a zone."),
    click.option("--until", type=MomentType(), help="Runs that started before then."),
    click.option("--label", multiple=True, metavar="K=V"),
    click.option("--job", metavar="[PROVIDER:]ID"),
    click.option("--external-id", metavar="ID", help="The lab's own id of the run."),
    click.option("--event-type", metavar="TYPE"),
    click.option("--severity", type=click.Choice(["low", "medium", "high", "critical"])),
    click.option("--limit", type=click.IntRange(0), default=50, show_default=True, help="List so many; 0 lists all."),
    json_option,
]


def _with_filters(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_FILTERS):
        command = option(command)
    return command


@click.command()
@_with_filters
@click.option("--flagged", flag_value="true", default=None, help="Only runs with any flag.")
@click.option("--state", type=click.Choice(["live", "finished", "failed", "revoked", "expired"]))
@click.option("--text", help="Text that the transcript holds. It needs --since.")
@click.option("--lab", help="For an auditor with evidence access: search this lab's runs for --text.")
def runs(lab: str | None, limit: int, as_json: bool, **filters: Any) -> None:
    """Find your lab's runs that fit every filter, newest first."""
    found = _find(f"/labs/{quote(lab, safe='')}/runs" if lab else "/runs", filters, limit)
    print_json(found) if as_json else _list(found, "run", _line_of_run)


@click.command()
@_with_filters
def flags(limit: int, as_json: bool, **filters: Any) -> None:
    """Find your lab's flags whose runs fit every filter, newest first."""
    found = _find("/flags", filters, limit)
    print_json(found) if as_json else _list(found, "flag", _line_of_flag)


def _find(path: str, filters: Mapping[str, Any], limit: int) -> dict[str, Any]:
    query = {name: value for name, value in filters.items() if value not in (None, ())}
    query |= {name: clock.rfc3339(query[name]) for name in ("since", "until") if name in query}
    client, results, unread = Client(), list[Any](), 0
    while True:
        query["limit"] = limit - len(results) if limit else _MOST_A_PAGE
        page = client.get(f"{path}?{urlencode(query, doseq=True)}")
        results += page["results"]
        unread += page["unread"]
        if not page["next"] or len(results) >= limit > 0:
            return {"results": results, "total": page["total"] if page["next"] else len(results), "unread": unread}
        query["cursor"] = parse_qs(urlsplit(page["next"]).query)["cursor"][0]


def _line_of_run(run: Mapping[str, Any]) -> list[str]:
    labels = [f"{key}={value}" for key, value in run.get("labels", {}).items()]
    return [run["id"], run["started_at"][:19], run.get("state", ""), run.get("external_id") or "", *labels]


def _line_of_flag(flag: Mapping[str, Any]) -> list[str]:
    return [flag["run"], flag["started_at"][:19], flag["event_type"], flag["external_id"] or ""]


def _list(found: Mapping[str, Any], noun: str, line_of: Callable[[Mapping[str, Any]], list[str]]) -> None:
    for result in found["results"]:
        say("  ".join(filter(None, line_of(result))))
    shown, total = len(found["results"]), found["total"]
    if total is None:
        say(f"These are the first {shown:,}. More of the period is left to search: raise --limit.")
    else:
        say(counted(total, f"{noun} fits,{noun}s fit") + ".")
    if total and shown < total:
        tell(f"Only the first {shown:,} are listed. `--limit 0` lists all.")
    if found["unread"]:
        tell(f"Warning: {found['unread']:,} of the runs could not be searched in whole, being erased or partly unread.")
