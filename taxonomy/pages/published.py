"""The published taxonomy, and its history."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from airlock_core.console.differences import line_difference
from airlock_core.console.navigation import Group, Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import page
from airlock_core.models import Kind
from airlock_core.tenants.access import Actor, Permission
from taxonomy.event_types import versions
from taxonomy.event_types.changes import difference
from taxonomy.event_types.definitions import Taxonomy
from taxonomy.event_types.documents import dump_yaml
from taxonomy.models import TaxonomyVersion
from taxonomy.monitor.judging.settings import configured_judge
from taxonomy.monitor.scanner import Scanner

_READERS = (Kind.LAB, Kind.AUDITOR, Kind.CONSORTIUM)


def changes_between(old: Taxonomy, new: Taxonomy) -> list[dict[str, Any]]:
    """List the differences of two taxonomies, each with the lines that `taxonomy/changes.html` shows."""

    def spelled(value: Any) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        return dump_yaml(value).removesuffix("...\n").rstrip()

    return [{**c, "lines": line_difference(spelled(c["old"]), spelled(c["new"]))} for c in difference(old, new)]


@page("/event-types", Permission.READ_ORGANISATION, nav=Nav("Event types", 50, Group.SET_UP, _READERS))
def event_types(request: HttpRequest, actor: Actor) -> HttpResponse:
    taxonomy = versions.taxonomy_of(version := versions.current_version())
    unmonitored = Scanner(taxonomy, {}, configured_judge()).unmonitored
    kinds = [(kind, unmonitored.get(key)) for key, kind in taxonomy.event_types.items()]
    return show(request, "taxonomy/event_types.html", version=version, kinds=kinds)


@page("/taxonomy/history", Permission.READ_CONSORTIUM, nav=Nav("Taxonomy history", 60, Group.SET_UP))
def taxonomy_history(request: HttpRequest, actor: Actor) -> HttpResponse:
    versions.current_version()
    return show(request, "taxonomy/history.html", listing=paged(request, TaxonomyVersion.objects.all(), "-number"))


@page("/taxonomy/history/<number:number>", Permission.READ_CONSORTIUM)
def taxonomy_version(request: HttpRequest, actor: Actor, number: int) -> HttpResponse:
    taxonomy = versions.taxonomy_of(version := versions.access_version(number))
    changes = changes_between(versions.taxonomy_of(versions.access_version(number - 1)), taxonomy) if number > 1 else []
    return show(request, "taxonomy/version.html", version=version, changes=changes, yaml=dump_yaml(taxonomy.document))
