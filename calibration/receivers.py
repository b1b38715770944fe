from typing import Any

from django.dispatch import receiver

from calibration.models import Canary
from evidence.appending import Appender
from evidence.erasure import destroy_key, run_erased
from evidence.rotation import SEALED_COLUMNS

SEALED_COLUMNS.append(("calibration.Specimen", "sealed_steps", "canary"))


@receiver(run_erased)
def erase_grafts(log: Appender, run_id: str, **_: Any) -> None:
    """A canary that was grafted into a run holds a copy of it."""
    for canary_id in Canary.objects.filter(host=run_id).values_list("pk", flat=True):
        destroy_key(log, canary_id, {"by": "airlock", "reason": ""})
