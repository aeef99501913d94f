from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "triage.site"

    def ready(self) -> None:
        import_module("triage.site.celery")  # Jobs publish through whichever Celery app is the default.
