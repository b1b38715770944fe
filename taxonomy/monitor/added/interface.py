"""What the scanner needs of an added detector."""

from collections.abc import Iterator, Mapping
from typing import Any, Protocol

from evidence.runs.transcripts import Transcript
from taxonomy.monitor.results import Finding


class AddedDetector(Protocol):
    document: Mapping[str, Any]
    """This is what `digest` pins. It never holds a credential."""
    name: str
    event_type: str
    digest: str
    is_remote: bool
    trained_on: frozenset[str]
    """These are the fingerprints of the runs that it learnt from, as far as Airlock knows them."""

    def findings(self, transcript: Transcript, definition: str) -> Iterator[Finding]: ...
