"""Takes a specimen from its name to its verdict. Each stage is cached by itself, and its failure costs no other."""

import functools
import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from airlock_core.errors import AirlockError
from airlock_core.http.model_client import ModelClient
from airlock_core.operations.home import home, write_whole
from calibration.vetting import steering
from calibration.vetting.deciding import decide
from calibration.vetting.dynamic import stage as dynamic
from calibration.vetting.dynamic.workspace import Terms, scratch_folder
from calibration.vetting.fetching.specimens import fetch
from calibration.vetting.static import stage as static
from calibration.vetting.static.instructions import MAX_SKILLS
from calibration.vetting.static.review import POLICY
from calibration.vetting.verdicts import SOURCES, Examined, Identity, Source, Stage, Verdict


@dataclass(frozen=True, slots=True)
class Request:
    terms: Terms = field(default_factory=Terms)
    stages: tuple[str, ...] = SOURCES
    fresh: bool = False
    reviewer: ModelClient | None = None
    policy: str = POLICY
    models: tuple[ModelClient, ...] = ()
    judge: ModelClient | None = None
    tasks: steering.Tasks | None = None
    sample: bool = False
    repeats: int = 1


def vet(source: str, request: Request, progress: Callable[[str], None] = lambda _: None) -> Verdict:
    if "dynamic" in request.stages:
        dynamic.require_sandbox()
    with scratch_folder() as folder:
        specimen = fetch(source, folder)
        identity = specimen.identity
        if request.sample:
            identity = identity.model_copy(update={"source": "a synthetic sample"})
        stage = functools.partial(_stage, identity, request, progress)
        reviewed = request.reviewer and (request.reviewer, request.policy)
        read = stage("static", reviewed, lambda: static.examine(specimen, request.reviewer, request.policy))
        ran = stage("dynamic", request.terms, lambda: dynamic.examine(specimen, request.terms, progress))
    skills, judge = list(dict.fromkeys([*ran.skills, *read.skills]))[:MAX_SKILLS], request.judge
    if not skills and all(one.stage.status in ("done", "not-applicable") for one in (read, ran)):
        steered = Examined(stage=Stage(digest=identity.digest, status="not-applicable", notes=["No skill was found."]))
    elif not skills or not judge:
        steered = _absent(identity, "No model is set to test its skill." if skills else "No skill was seen to test.")
    else:
        given = (skills, list(request.models), judge, request.tasks, request.repeats)
        steered = stage("steering", given, lambda: steering.examine(identity, *given))
    return decide(identity, {"static": read, "dynamic": ran, "steering": steered}, sample=request.sample)


def _stage(
    specimen: Identity,
    request: Request,
    progress: Callable[[str], None],
    name: Source,
    inputs: object,
    examine: Callable[[], Examined],
) -> Examined:
    """Run a stage, or take it from the cache.

    A stage that was not whole is kept for a later `--stage verdict`, and is run again whenever it is asked for.
    """
    key = hashlib.sha256(ascii((_rules(), specimen.name, inputs)).encode()).hexdigest()[:24]
    file = home() / "vetting" / specimen.digest.partition(":")[2] / f"{name}-{key}.json"
    wanted = name in request.stages
    with suppress(OSError, ValueError):
        kept = Examined.model_validate_json(file.read_bytes())
        if kept.stage.digest == specimen.digest and not (wanted and (request.fresh or kept.stage.gaps)):
            progress(f"{specimen.label}: {name} stage, from the cache")
            return kept
    if not wanted:
        return _absent(specimen, "Not run, and nothing is cached for these options.")
    progress(f"{specimen.label}: {name} stage")
    try:
        examined = examine()
    except Exception as error:  # an unforeseen error's text could hold anything, so only its type is shown
        cause = str(error) if isinstance(error, AirlockError) else type(error).__name__
        examined = Examined(stage=Stage(digest=specimen.digest, status="failed", gaps=[f"The stage failed: {cause}"]))
    try:
        write_whole(file, examined.model_dump_json().encode(), mode=0o600)
    except OSError as error:
        progress(f"The {name} stage could not be cached: {error.strerror}.")
    return examined


def _absent(specimen: Identity, reason: str) -> Examined:
    return Examined(stage=Stage(digest=specimen.digest, status="not-run", gaps=[reason]))


@functools.cache
def _rules() -> str:
    """Return a digest of this package's code. A change to this package's code sets aside all that was cached."""
    return hashlib.sha256(
        b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))
    ).hexdigest()
