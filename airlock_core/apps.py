from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class CoreConfig(AppConfig):
    name = "airlock_core"

    def ready(self) -> None:
        """Each package keeps its signal receivers in `receivers.py` and its Celery tasks in `tasks.py`."""
        autodiscover_modules("receivers")
        autodiscover_modules("tasks")
