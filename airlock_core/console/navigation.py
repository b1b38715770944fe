"""The menu, and what every template knows of the person."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from django.conf import settings
from django.http import HttpRequest

from airlock_core.console.acting import memberships_of
from airlock_core.console.members import actor_of
from airlock_core.models import Kind
from airlock_core.tenants.access import Permission


class Group(StrEnum):
    WORK = ""
    SET_UP = "Set-up"
    ORGANISATION = "Organisation"


@dataclass(frozen=True)
class Nav:
    """Describes a menu item, shown to whoever may open its page. Within its group, a lower `order` comes first."""

    label: str
    order: int
    group: Group = Group.WORK
    kinds: tuple[Kind, ...] = tuple(Kind)


@dataclass(frozen=True)
class NavItem:
    nav: Nav
    url: str
    permission: Permission


NAVIGATION: list[NavItem] = []


def frame(request: HttpRequest) -> dict[str, Any]:
    """Return the context that every page gets.

    It includes `actor`, and `may` for checking a permission, as in `{% if may.OPERATE_LAB %}`.
    """
    always = {"sample_data": settings.AIRLOCK_SAMPLE_DATA}
    if not getattr(request, "user", None) or not (memberships := memberships_of(request)):
        return always
    actor = actor_of(memberships[0])
    items = [i for i in NAVIGATION if actor.may(i.permission) and actor.organisation.kind in i.nav.kinds]
    items.sort(key=lambda item: (list(Group).index(item.nav.group), item.nav.order))
    above = [item.url for item in items if f"{request.path}/".startswith(f"{item.url}/") or request.path == item.url]
    return {
        **always,
        "actor": actor,
        "may": {permission.name: actor.may(permission) for permission in Permission},
        "menu": items,
        "menu_here": max(above, key=len, default=""),
        "other_memberships": memberships[1:],
    }
