"""Every path. A package's API routes are the modules in its `api` folder, and its pages those in `pages`."""

import importlib.util
import pkgutil

from csp.decorators import csp_update
from django.conf import settings
from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from airlock_core import wiring
from airlock_core.api.routing import ROUTES, url_patterns
from airlock_core.console import routing as console
from airlock_core.operations import health

for _package in [*settings.AIRLOCK_PACKAGES, "airlock_core.console"]:
    for _folder in (f"{_package}.api", f"{_package}.pages"):
        if importlib.util.find_spec(_folder):
            for _module in pkgutil.iter_modules(importlib.import_module(_folder).__path__):
                importlib.import_module(f"{_folder}.{_module.name}")

_styled_inline = csp_update({"style-src": ["'unsafe-inline'"]})  # Swagger UI needs it

urlpatterns = [
    path("api/v1/", include(url_patterns(ROUTES))),
    path("api/schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("api/docs", _styled_inline(SpectacularSwaggerSplitView.as_view(url_name="schema"))),
    path("healthz", health.alive),
    path("readyz", health.ready),
    path("metrics", health.metrics),
    *(path("", include(module)) for module in wiring.URL_MODULES),
    path("account/", include("airlock_core.console.urls")),
    *console.url_patterns(console.PAGES),
]

handler400 = "airlock_core.api.problems.bad_request"
handler404 = "airlock_core.console.rendering.not_found"
handler500 = "airlock_core.api.problems.server_error"
