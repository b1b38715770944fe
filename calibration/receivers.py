"""What the packages below set off in this one. `airlock_core/wiring.py` connects each function."""

from typing import Any

from django.db.models import F, Q

from airlock_core.crypto.sealing import seal
from calibration.models import Canary, CanarySet, Specimen
from evidence.log.appending import Appender
from evidence.models import Run
from evidence.runs.erasure import destroy_key


def erase_grafts(log: Appender, run_id: str, **_: Any) -> None:
    """Erase the copies of a run: canaries grafted into it, and a kept set's specimen of it, with its own canaries."""
    root_id = Run.objects.values_list("root_id", flat=True).get(pk=run_id) or run_id
    kept = Specimen.objects.filter(source_run=root_id, erased=False)
    for canary_id in Canary.objects.filter(Q(host=run_id) | Q(specimen__in=kept)).values_list("pk", flat=True):
        destroy_key(log, canary_id, {"by": "airlock", "reason": ""})
    CanarySet.objects.filter(pk__in=kept.values("canary_set")).update(size=F("size") - 1)
    kept.update(erased=True, digest="", fingerprint="", sealed_steps=seal(b"[]", "canary"))
