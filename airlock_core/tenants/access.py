"""Who may do what, and see whom. Every route and page names a `Permission`, and reaches a lab through here."""

from dataclasses import dataclass
from enum import Enum
from typing import TypeVar

from django.db.models import Model, QuerySet

from airlock_core.errors import Forbidden, NotFound
from airlock_core.models import Access, Alarm, Engagement, Kind, Organisation, Role, Scope

_RANK: dict[str, int] = {Role.VIEWER: 0, Role.OPERATOR: 1, Role.ADMIN: 2}
_LAB, _PROVIDER, _AUDITOR, _STAFF = Kind.LAB, Kind.PROVIDER, Kind.AUDITOR, Kind.CONSORTIUM
_EVERYONE = tuple(Kind)

Row = TypeVar("Row", bound=Model)


class Permission(Enum):
    """Says what a permission allows, to which kinds of organisation, and from which role up."""

    SIGNED_IN = "read what all members share", _EVERYONE, Role.VIEWER
    READ_ORGANISATION = "read its organisation's affairs", _EVERYONE, Role.VIEWER
    MANAGE_ORGANISATION = "manage keys, members and webhooks", _EVERYONE, Role.ADMIN

    READ_LAB = "read a lab's runs and set-up", (_LAB,), Role.VIEWER
    OPERATE_LAB = "start, stop, import and approve", (_LAB,), Role.OPERATOR
    CONFIGURE_LAB = "change tools, credentials, policy and retention", (_LAB,), Role.ADMIN

    READ_INVENTORIES = "read inventories", (_PROVIDER,), Role.VIEWER
    UPLOAD_INVENTORIES = "upload inventories", (_PROVIDER,), Role.OPERATOR

    READ_CHECKPOINTS = "read checkpoints", _EVERYONE, Role.VIEWER
    WITNESS = "witness a log", (_AUDITOR, _PROVIDER), Role.OPERATOR
    READ_ENTRIES = "read log entries", _EVERYONE, Role.VIEWER

    READ_AUDITS = "read audits and reports", (_LAB, _AUDITOR), Role.VIEWER
    CONDUCT_AUDITS = "conduct audits", (_AUDITOR,), Role.OPERATOR
    SEARCH_EVIDENCE = "search a lab's transcripts", (_AUDITOR,), Role.VIEWER
    PUBLISH_REPORTS = "agree to publish a report", (_LAB, _AUDITOR), Role.ADMIN
    READ_FLAGS = "read an audit's flags", (_AUDITOR,), Role.VIEWER
    REVIEW_FLAGS = "review flags", (_AUDITOR,), Role.OPERATOR
    READ_CANARY_SETS = "read canary sets", (_AUDITOR, _STAFF), Role.VIEWER
    SUPPLY_CANARIES = "supply canaries", (_AUDITOR, _STAFF), Role.OPERATOR
    READ_DETECTORS = "read detectors", (_AUDITOR, _STAFF), Role.VIEWER
    SUPPLY_DETECTORS = "supply detectors", (_AUDITOR, _STAFF), Role.OPERATOR

    READ_CONSORTIUM = "read the consortium's affairs", (_STAFF,), Role.VIEWER
    EDIT_TAXONOMY = "edit the taxonomy", (_STAFF,), Role.OPERATOR
    GOVERN = "admit organisations, set engagements and publish", (_STAFF,), Role.ADMIN

    def __init__(self, doing: str, kinds: tuple[Kind, ...], role: Role) -> None:
        self.doing, self.kinds, self.role = doing, kinds, role


_LEFT_TO_REVIEWERS = {Permission.SIGNED_IN, Permission.READ_FLAGS, Permission.REVIEW_FLAGS}
"""A review-only member or key sees no log, run list or canary set, so it cannot tell which flags are canaries."""


@dataclass(frozen=True, slots=True)
class Actor:
    """Represents a key or a person, acting for one organisation.

    `name` is how the log knows it: `key:…` or `user:…`.
    """

    organisation: Organisation
    role: str
    name: str
    scope: str = Scope.FULL

    @property
    def review_only(self) -> bool:
        return self.scope == Scope.REVIEW

    def may(self, permission: Permission) -> bool:
        return self._objection(permission) is None

    def require(self, permission: Permission) -> None:
        if objection := self._objection(permission):
            raise Forbidden(f"You may not {permission.doing}: {objection}.")

    def _objection(self, permission: Permission) -> str | None:
        if self.organisation.kind not in permission.kinds:
            acting_as = f"you act as the {self.organisation.kind} {self.organisation.slug}"
            return f"that is for an organisation of the kind {' or '.join(permission.kinds)}, and {acting_as}"
        if self.review_only and permission not in _LEFT_TO_REVIEWERS:
            return "this key or membership is for review only"
        if _RANK[self.role] < _RANK[permission.role]:
            return f"that needs the role {permission.role}, and yours is {self.role}"
        return None


class Sight(Enum):
    """Says how far into a lab an actor looks."""

    CHECKPOINTS = "its checkpoints"
    HEADERS = "its entries and reports"
    PAYLOADS = "its transcripts"


def visible_labs(actor: Actor, sight: Sight) -> QuerySet[Organisation]:
    labs = Organisation.objects.filter(kind=_LAB)
    own = actor.organisation
    if own.kind == _LAB:
        return labs.filter(pk=own.pk)
    if own.kind == _STAFF or (own.kind == _PROVIDER and sight is not Sight.CHECKPOINTS):
        return labs.none()
    engagements = Engagement.objects.filter(party=own, ended_at=None)
    if sight is Sight.PAYLOADS:
        engagements = engagements.filter(access=Access.EVIDENCE)
    return labs.filter(pk__in=engagements.values("lab"))


def access_lab(actor: Actor, slug: str, sight: Sight) -> Organisation:
    if lab := visible_labs(actor, sight).filter(slug=slug).first():
        return lab
    if visible_labs(actor, Sight.CHECKPOINTS).filter(slug=slug).exists():
        raise Forbidden(f"Your engagement with {slug} does not cover {sight.value}.")
    raise NotFound(f"There is no lab {slug!r} that you are engaged with.")


def access_organisation(actor: Actor, slug: str) -> Organisation:
    own, everyone = actor.organisation, Organisation.objects.all()
    return one_of(everyone if own.kind == _STAFF else everyone.filter(pk=own.pk), "organisation", slug=slug)


def visible_engagements(actor: Actor) -> QuerySet[Engagement]:
    own = actor.organisation
    engagements = Engagement.objects.select_related("lab", "party")
    if own.kind == _STAFF:
        return engagements
    return engagements.filter(lab=own) if own.kind == _LAB else engagements.filter(party=own)


def visible_alarms(actor: Actor) -> QuerySet[Alarm]:
    alarms = Alarm.objects.filter(cleared_at=None).select_related("organisation")
    if actor.organisation.kind == _STAFF:
        return alarms
    return alarms.filter(organisation__in=visible_labs(actor, Sight.HEADERS))


def one_of(visible: QuerySet[Row], what: str, **lookup: object) -> Row:
    """Return the visible row that matches, or raise NotFound. Another tenant's object looks like no object."""
    found = visible.filter(**lookup).first()
    if found is None:
        raise NotFound(f"There is no such {what}.")
    return found
