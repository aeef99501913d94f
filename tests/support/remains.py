"""Looks for text in every row that is stored, whatever its table."""

import re

from django.apps import apps


def tables_with(*words):
    pattern, found = re.compile("|".join(map(re.escape, words)), re.IGNORECASE), set()
    for model in apps.get_models(include_auto_created=True):
        for row in model._default_manager.values_list():
            cells = (bytes(cell) if isinstance(cell, memoryview) else cell for cell in row)
            if any(pattern.search(str(cell)) for cell in cells):
                found.add(model.__name__)
    return found
