"""The `badcase` command. Django has to be set up before the commands can be imported."""

import gc
from importlib import import_module
from types import ModuleType

from triage.jobs.startup import set_up_django


def load(module: str) -> ModuleType:
    """Imports a module that needs Django. What is imported lives for good, so the collector leaves it be."""
    gc.disable()
    set_up_django()
    loaded = import_module(module)
    gc.freeze()
    gc.set_threshold(20_000)  # At the default of 700, collecting takes a tenth of an import's time.
    gc.enable()
    return loaded


def main() -> None:
    load("triage.site.cli").run()


if __name__ == "__main__":
    main()
