"""The two requests of a double click, which reach two web processes at the same moment."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx2

PASSWORD = "a long enough test phrase"


def token_in(page):
    return {"csrfmiddlewaretoken": re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]}


def test_both_get_the_one_key_that_was_made(service):
    lab = service.admit("lab")
    link = json.loads(service.command("org", "invite", lab.slug, "--url", service.url, "--json").stdout)["url"]
    with httpx2.Client(follow_redirects=True, timeout=120) as browser, ThreadPoolExecutor(4) as pool:
        page = browser.get(link)
        browser.post(
            page.url, data={**token_in(page), "username": lab.slug, "password1": PASSWORD, "password2": PASSWORD}
        )
        form = {**token_in(browser.get(f"{service.url}/keys")), "name": "clicked", "role": "viewer"}
        pages = list(pool.map(lambda node: browser.post(f"{node.url}/keys", data=form), service.nodes[:2] * 2))
    assert len({re.search(r'id="secret">([^<]+)', page.text)[1] for page in pages}) == 1
    assert [key["name"] for key in lab.get("/api-keys")["results"]].count("clicked") == 1
