"""The service's own diagnostics: one structured line an event, on standard error."""

import os
from typing import Any

import structlog

from airlock_core.operations.home import in_production

_CONTEXT: list[Any] = [
    structlog.contextvars.merge_contextvars,
    structlog.stdlib.add_log_level,
    structlog.stdlib.add_logger_name,
    structlog.processors.TimeStamper(fmt="iso"),
    structlog.processors.format_exc_info,  # never the locals, which hold secrets
]
structlog.configure(
    processors=[structlog.stdlib.filter_by_level, *_CONTEXT, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
    logger_factory=structlog.stdlib.LoggerFactory(),
    cache_logger_on_first_use=True,
)

_RENDERER = structlog.processors.JSONRenderer() if in_production() else structlog.processors.LogfmtRenderer()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "structured": {"()": structlog.stdlib.ProcessorFormatter, "processor": _RENDERER, "foreign_pre_chain": _CONTEXT}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "structured"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "airlock": {"level": os.environ.get("AIRLOCK_LOG_LEVEL", "INFO" if in_production() else "WARNING").upper()},
        "django": {"handlers": [], "level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},  # the answer names the setting
    },
}

log = structlog.get_logger("airlock")
