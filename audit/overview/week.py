"""A lab's week as its home page shows it."""

from typing import Any

from django.http import HttpRequest

from airlock_core import clock
from airlock_core.errors import BadInput
from audit.finding.summaries import FLAGS_GROUPED, WEEK, last_week, summarise
from evidence.models import Log
from taxonomy.event_types.versions import current_version, taxonomy_of

_WEEKS_BACK = 2000


def week_of(request: HttpRequest, log: Log) -> dict[str, Any]:
    """Give the seven days that end today, or those `?back=N` weeks earlier."""
    given = request.GET.get("back", "0")
    if not (given.isdecimal() and len(given) < 5 and int(given) <= _WEEKS_BACK):
        raise BadInput(f"Go back by a number of weeks, at most {_WEEKS_BACK:,}.")
    back = int(given)
    since, until = (moment - back * WEEK for moment in last_week())
    summary, kinds = summarise(log.pk, since, until), taxonomy_of(current_version()).event_types
    days, flagged_on = range(since, until, clock.DAY), {day.start: day.event_types for day in summary.days}
    names = {key: kinds[key].name if key in kinds else key for key in summary.event_types}
    most = max((count for counts in flagged_on.values() for count in counts.values()), default=1)
    return {
        "summary": summary,
        "back": back,
        "period": f"since={clock.rfc3339(since)[:16]}&until={clock.rfc3339(until)[:16]}",
        "days": [clock.to_datetime(day) for day in days],
        "most": most,
        "types": [
            (key, names[key], [flagged_on.get(day, {}).get(key, 0) for day in days], total)
            for key, total in summary.event_types.items()
        ],
        "groups": [(group, names.get(group.event_type, group.event_type)) for group in summary.groups],
        "grouped_only": FLAGS_GROUPED if sum(summary.event_types.values()) > FLAGS_GROUPED else 0,
    }
