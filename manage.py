#!/usr/bin/env python
"""Django's own commands. An installed wheel has them as `badcase manage`."""

import os

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "triage.site.settings"
    execute_from_command_line()
