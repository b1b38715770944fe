"""Puts each of the plan gate's model tasks to a real llama.cpp server. It checks the wiring, not the model's skill.

python -m benchmarks.plan_model LLAMA_SERVER MODEL.gguf
"""

import os
import subprocess
import sys
import urllib.request

from airlock_core.http.model_client import ModelFailed
from broker.plans.authoring.advice import Adviser
from broker.plans.authoring.declarations import declarations_of
from broker.plans.judging.toolbox import Toolbox
from tests.broker.plans.samples import ATTACKS, TOOLBOX, verdict_on
from tests.servers import eventually
from tests.support import free_port


def is_up(url):
    try:
        return urllib.request.urlopen(f"{url}/health", timeout=5).status == 200
    except OSError:
        return False


def main(server, model):
    port, tool, intent = free_port(), TOOLBOX.by_name["web.fetch"], "Fetch https://example.com and return it."
    url, declarations = f"http://127.0.0.1:{port}", declarations_of(Toolbox([tool]))
    tasks = {
        "tags": lambda adviser: adviser.suggest_tags(tool),
        "explain": lambda adviser: adviser.explain(ATTACKS[0], verdict_on(ATTACKS[0]).document()["reasons"]),
        "plan and repair": lambda adviser: adviser.draft(intent, declarations, lambda s: verdict_on(s).document())[
            "decision"
        ],
    }
    options = [
        "-m",
        model,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--temp",
        "0",
        "--repeat-penalty",
        "1.2",
        "-t",
        "1",
    ]
    with subprocess.Popen([server, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: is_up(url))
            os.environ.update(AIRLOCK_MODEL_URL=f"{url}/v1", AIRLOCK_MODEL="local")
            for name, task in tasks.items():
                adviser = Adviser()
                try:
                    print(f"{name}: {str(task(adviser))[:80]!r}", adviser.usage, flush=True)
                except ModelFailed as failure:
                    print(f"{name} failed: {failure}", adviser.usage, flush=True)
        finally:
            process.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
