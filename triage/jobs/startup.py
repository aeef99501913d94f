"""Sets Django up in a new process, whose environment may be that of the user's own app."""

import os
import sys
from pathlib import Path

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
