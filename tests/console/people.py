"""People at the console in this process, without a browser."""

import html
import itertools
import re

from django.test import Client

from airlock_core.console.links import seat
from airlock_core.models import Organisation

_numbers = itertools.count(1)


def browser(**options):
    return Client(headers={"host": "localhost", "accept": "text/html"}, **options)


def person(slug, role="admin", scope="full"):
    client, name = browser(), f"person-{next(_numbers)}"
    client.post(seat(Organisation.objects.get(slug=slug), name, role=role, scope=scope))
    client.name = name
    return client


def words(response):
    """What the page's main part says."""
    main = response.content.decode().partition("<main")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", main)).split())


def secret_in(response):
    return html.unescape(re.search(r'id="secret">([^<]+)', response.content.decode())[1])
