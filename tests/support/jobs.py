import pkgutil
from importlib import import_module

import triage
from triage.jobs.queue import Work


def declared_kinds():
    """Also those of a module that no `tasks.py` imports."""
    for module in pkgutil.walk_packages(triage.__path__, "triage."):
        if "Work)" in module.module_finder.find_spec(module.name).loader.get_source(module.name):
            import_module(module.name)
    found = Work.__subclasses__()
    for work in found:
        found += work.__subclasses__()
    return [work for work in found if work.__module__.startswith("triage.") and hasattr(work, "kind")]
