"""What the packages below set off in this one. `airlock_core/wiring.py` connects each function."""

from typing import Any

from calibration.models import Canary
from evidence.log.appending import Appender
from evidence.runs.erasure import destroy_key


def erase_grafts(log: Appender, run_id: str, **_: Any) -> None:
    """A canary that was grafted into a run holds a copy of it."""
    for canary_id in Canary.objects.filter(host=run_id).values_list("pk", flat=True):
        destroy_key(log, canary_id, {"by": "airlock", "reason": ""})
