"""Keeps the tags that people have confirmed for a lab's tools. The broker's policy and the monitor both read them."""

from collections.abc import Collection, Mapping

from django.dispatch import Signal

from airlock_core.errors import TooLarge
from airlock_core.tenants.access import Actor
from airlock_core.tools.tags import Tag
from evidence.formats.headers import Kind
from evidence.log.appending import appending
from evidence.models import ConfirmedTags

MAX_TAGGED_TOOLS = 10_000

tags_changed = Signal()
"""It is sent with `log_id`, inside the transaction."""


def confirmed_tags(log_id: int) -> dict[str, frozenset[Tag]]:
    rows = ConfirmedTags.objects.filter(log_id=log_id).values_list("tool", "tags")
    return {tool: frozenset(map(Tag, tags)) for tool, tags in rows}


def confirm_tags(actor: Actor, log_id: int, tagged: Mapping[str, Collection[str]]) -> None:
    with appending(log_id) as log:
        before = confirmed_tags(log_id)
        changed = {tool: sorted(set(tags)) for tool, tags in tagged.items() if before.get(tool) != frozenset(tags)}
        if not changed:
            return
        if len(before.keys() | changed.keys()) > MAX_TAGGED_TOOLS:
            raise TooLarge(f"A lab may tag at most {MAX_TAGGED_TOOLS:,} tools.")
        rows = [ConfirmedTags(log_id=log_id, tool=tool, tags=tags) for tool, tags in changed.items()]
        ConfirmedTags.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["log", "tool"], update_fields=["tags"]
        )
        log.append(Kind.TOOLS_TAGGED, {"by": actor.name, "tools": changed})
        tags_changed.send(None, log_id=log_id)


def forget_tags(actor: Actor, log_id: int, tools: Collection[str]) -> None:
    """Make these tools unconfirmed again, so that the worst is assumed until a person has looked at them."""
    with appending(log_id) as log:
        if forgotten := sorted(confirmed_tags(log_id).keys() & set(tools)):
            ConfirmedTags.objects.filter(log_id=log_id, tool__in=forgotten).delete()
            log.append(Kind.TOOLS_TAGGED, {"by": actor.name, "tools": {}, "unconfirmed": forgotten})
            tags_changed.send(None, log_id=log_id)
