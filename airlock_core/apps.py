from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules

from airlock_core import wiring


class CoreConfig(AppConfig):
    name = "airlock_core"

    def ready(self) -> None:
        """Connect the packages, and load each one's Celery tasks."""
        wiring.connect()
        autodiscover_modules("tasks")
