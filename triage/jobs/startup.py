"""Sets Django up in a new process, whose environment may be that of the user's own app."""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import django
from django.core.exceptions import ImproperlyConfigured

_VARIABLE = "DJANGO_SETTINGS_MODULE"


def set_up_django() -> None:
    # The caller's PYTHONPATH may hold an `evals` of their own. Ours is beside `triage`.
    sys.path.insert(0, str(Path(__file__).parents[2]))
    theirs = os.environ.get(_VARIABLE)
    os.environ[_VARIABLE] = "triage.site.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        print(error, file=sys.stderr)
        raise SystemExit(2) from None
    if theirs:  # Django has read it, and a Python target may be a Django app too.
        os.environ[_VARIABLE] = theirs


def load(module: str) -> ModuleType:
    """Imports a module that needs Django. What is imported lives for good, so the collector leaves it be."""
    gc.disable()
    set_up_django()
    loaded = import_module(module)
    gc.freeze()
    gc.set_threshold(50_000)  # At the default of 700, collecting takes a tenth of an import's time.
    gc.enable()
    return loaded
