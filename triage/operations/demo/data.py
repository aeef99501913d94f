"""Reads the demo's YAML files."""

from importlib.resources import files

import yaml

# Ten times as fast, where PyYAML has it. Every start of the demo's target reads one of these files.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_data(path: str) -> object:
    return yaml.load(files(__package__).joinpath(path).read_text(encoding="utf-8"), _LOADER)
