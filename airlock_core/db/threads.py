"""Lets code on the event loop use the database, outside the log's writer."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import close_old_connections

T = TypeVar("T")
_threads = ThreadPoolExecutor(4, thread_name_prefix="call-reader")


async def in_thread(query: Callable[[], T]) -> T:
    """Run a query in one of a few threads, each of which keeps its own connection."""

    def on_a_sound_connection() -> T:
        close_old_connections()
        return query()

    return await asyncio.get_running_loop().run_in_executor(_threads, on_a_sound_connection)
