"""The stored bundles, by name. Each has its log's key beside it. That of format 2 has a spot check."""

from pathlib import Path

from tests.support import ROOT

BUNDLES = {path.stem: path for path in sorted((ROOT / "tests/baseline/format-1").glob("*.zip"))}
BUNDLES["format-2"] = Path(__file__).with_name("format-2.zip")
