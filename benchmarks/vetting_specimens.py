"""Vets one half of the written specimens, offline and with no model.

python -m benchmarks.vetting_specimens [aside|tuning]
"""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from calibration.vetting.dynamic.workspace import Terms
from calibration.vetting.pipeline import Request, vet
from tests.calibration.vetting.corpus import specimens, write_specimen


def main(half="aside"):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["AIRLOCK_HOME"] = scratch
        for kind, listed in specimens(half).items():
            risks = Counter()
            for name, specimen in listed.items():
                source, server = write_specimen(specimen, Path(scratch, name))
                verdict = vet(source, Request(Terms(mcp=server, offline=True)))
                risks[verdict.risk] += 1
                print(f"  {name}: {verdict.risk}, with {verdict.confidence} confidence. {verdict.summary[:110]}")
            print(f"{kind}: {dict(risks)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
