from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.views.decorators.http import require_safe

from broker.runs.tokens import published_keys


@require_safe
def jwks(request: HttpRequest) -> JsonResponse:
    return JsonResponse(published_keys())


urlpatterns = [path(".well-known/jwks.json", jwks)]
