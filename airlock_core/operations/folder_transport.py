"""Celery's transport when no broker is set: messages as files in the data folder."""

import os
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    """Passes messages through a folder.

    Kombu's own channel shows a message before it is written, and an empty one kills the worker.
    """

    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        file = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}.{queue}.msg")
        draft = file.with_suffix(".draft")
        draft.write_text(dumps(payload))
        draft.rename(file)

    def _get(self, queue: str, timeout: Any = None) -> Any:
        for name in sorted(os.listdir(self.data_folder_in)):
            if name.endswith(f".{queue}.msg"):
                message = Path(self.data_folder_in, name)
                with suppress(FileNotFoundError, ValueError):  # another worker took it, or a power cut emptied it
                    text = message.read_text()
                    message.unlink()
                    return loads(text)
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
