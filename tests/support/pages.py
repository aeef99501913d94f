"""Every page of a project."""

import re

from django.urls import URLResolver, get_resolver


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        else:
            yield route, pattern.callback


PAGES = {route.removeprefix("p/<slug>/"): view for route, view in routes() if route.startswith("p/<slug>/")}


def address(route, rows, slug="default"):
    """A route's id is that of the row named by the word before it. A new word needs a row in furnish()."""
    route = re.sub(r"([\w-]+)/<int:\w+>", lambda found: f"{found[1]}/{rows[found[1]].pk}", route)
    return f"/p/{slug}/" + route.replace("<slug:format>", "csv")
