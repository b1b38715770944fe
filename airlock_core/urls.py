"""Every path. A package's API routes are the modules in its `api` folder."""

import importlib
import pkgutil

from django.conf import settings
from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from airlock_core import health
from airlock_core.api.routing import ROUTES, url_patterns

for _package in settings.AIRLOCK_PACKAGES:
    for _module in pkgutil.iter_modules(importlib.import_module(f"{_package}.api").__path__):
        importlib.import_module(f"{_package}.api.{_module.name}")

urlpatterns = [
    path("api/v1/", include(url_patterns(ROUTES))),
    path("api/schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("api/docs", SpectacularSwaggerSplitView.as_view(url_name="schema")),
    path("healthz", health.alive),
    path("readyz", health.ready),
    path("metrics", health.metrics),
    path("", include("broker.urls")),
    path("", include("evidence.urls")),
]

handler400 = "airlock_core.api.problems.bad_request"
handler404 = "airlock_core.api.problems.not_found"
handler500 = "airlock_core.api.problems.server_error"
