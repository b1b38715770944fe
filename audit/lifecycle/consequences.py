"""What issuing a report now would end for good, in sentences for the auditor who is about to."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Q

from airlock_core import clock
from audit.formats.terms import Terms
from audit.lifecycle.counting import names_of_jobs
from audit.models import Audit
from calibration.models import Canary
from evidence.models import Run


def consequences_of_a_report(audit: Audit, spot_check: Mapping[str, Any] | None) -> list[str]:
    said = [_for_its_own_review(spot_check)]
    if audit.terms["end"] > clock.now():
        said.append("The period has not ended, and after this interim report no later flag can be dismissed either.")
    if others := _other_reviews_ended(audit):
        whose = "1 other audit" if others == 1 else f"{others:,} other audits"
        said.append(f"It also reveals canaries of {whose} of this lab, whose reviewers can then clear nothing more.")
    return said


def _for_its_own_review(spot_check: Mapping[str, Any] | None) -> str:
    if not spot_check:
        return "Flags that are not dismissed yet will stand."
    if not spot_check["drawn"]:
        return "The spot check is not drawn, and the canaries that this reveals can no longer measure its reviewers."
    if unread := spot_check["items"] - spot_check["decided"]:
        return f"Each unread item ({unread:,} in all) will count against the claim for good."
    return "All items are read."


def _other_reviews_ended(audit: Audit) -> int:
    """Count the ended reviews of other audits whose canaries this audit's report reveals.

    A report reveals each canary that it would take for a run: one that has a time or a job of its period.
    """
    runs = Run.objects.filter(log=audit.log_id)
    in_period = Q(started__gte=audit.terms["start"], started__lt=audit.terms["end"])
    of_the_lab = Canary.objects.filter(campaign__log=audit.log_id)
    already_ended = of_the_lab.filter(revealed=True).values("campaign")
    others = Audit.objects.filter(log=audit.log_id).exclude(pk=audit.pk).exclude(pk__in=already_ended)
    canaries = of_the_lab.filter(campaign__in=others.values("pk"))
    campaign_of = dict(canaries.values_list("pk", "campaign"))
    if not campaign_of:
        return 0
    seeded = runs.filter(pk__in=canaries.values("pk"))
    listed = set(names_of_jobs(audit.log, Terms(**audit.terms)))
    revealed = {run for run, job in seeded.values_list("pk", "job") if job.get("id") in listed}
    return len({campaign_of[run] for run in revealed.union(seeded.filter(in_period).values_list("pk", flat=True))})
