"""Finds passed plans by intent. The index is built in memory for each search, so erasure leaves nothing behind."""

import re
import sqlite3
from collections.abc import Collection
from contextlib import closing
from typing import Any

from airlock_core.errors import BadInput
from airlock_core.parsing.json_text import storable
from broker.plans.limits import MAX_INTENT
from broker.plans.models import Plan, PlanState
from broker.plans.records import submitted

MAX_SEARCHED = 1000
MAX_FOUND = 10
_FILLERS = frozenset(["a", "an", "and", "for", "from", "in", "my", "of", "on", "the", "to", "with"])


def search_plans(log_id: int, intent: str, usable: Collection[str] | None = None) -> list[dict[str, Any]]:
    """Find passed plans, best first by BM25. With `usable`, only plans that need no other tool are found."""
    words = set(re.findall(r"[^\W_]+", intent.lower())) - _FILLERS
    if not words or len(intent) > MAX_INTENT:
        raise BadInput(f"Give an `intent` to search for: some words, of at most {MAX_INTENT:,} characters.")
    found: dict[str, dict[str, Any]] = {}
    for plan in Plan.objects.filter(log_id=log_id, reusable=True, state=PlanState.DONE).order_by("-seq")[:MAX_SEARCHED]:
        asked = submitted(plan)
        if asked and asked["intent"] and (usable is None or all(tool in usable for tool in asked["tools"])):
            found.setdefault(asked["script"], {"id": plan.id, **{k: asked[k] for k in ("intent", "script", "tools")}})
    plans = list(found.values())
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE plans USING fts5(intent, tools, tokenize='porter unicode61')")
        rows = ((number, storable(plan["intent"]), " ".join(plan["tools"])) for number, plan in enumerate(plans))
        index.executemany("INSERT INTO plans (rowid, intent, tools) VALUES (?, ?, ?)", rows)
        query = "SELECT rowid FROM plans WHERE plans MATCH ? ORDER BY bm25(plans, 3, 1) LIMIT ?"
        best = index.execute(query, [" OR ".join(f'"{word}"' for word in words), MAX_FOUND])
        return [plans[number] for (number,) in best]
