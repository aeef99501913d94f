"""Sets to and from YAML and JSON."""

import json
import math
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from evals.errors import SetError
from evals.sets import Case, Expect, Part, Set
from evals.sets.scalars import read_scalar

_PROBLEMS_SHOWN = 10
_MOST_VALUES = 5_000_000
_PLAIN_MESSAGES = {
    "missing": "is missing",
    "tuple_type": "must be a list",
    "dict_type": "must be a mapping",
    "model_type": "must be a mapping",
    "string_type": "must be text",
    "bool_parsing": "must be true or false",
}
_TAG = "tag:yaml.org,2002:"


def _size(node: yaml.Node, known: dict[yaml.Node, float]) -> float:
    if isinstance(node, yaml.ScalarNode):
        return 1
    if node not in known:
        known[node] = math.inf  # Seen again before it is summed, it contains itself.
        children = [value for _, value in node.value] if isinstance(node, yaml.MappingNode) else node.value
        known[node] = 1 + sum(_size(child, known) for child in children)
    return known[node]


class _SetLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def construct_document(self, node: yaml.Node) -> Any:
        if _size(node, {}) > _MOST_VALUES:
            raise yaml.MarkedYAMLError(None, None, "too many values, once its aliases are followed")
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        """YAML lets a repeated key win silently, which would drop a check or a store."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"`{key.value}` is given twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


for _kind in ("bool", "int", "float", "timestamp", "value", "null"):
    _SetLoader.add_constructor(
        _TAG + _kind, lambda _, node: None if node.value in ("", "~") else read_scalar(node.value)
    )


def read_set(path: Path) -> Set:
    """Read a set file. One that gives no name takes the file's."""
    try:
        return parse_set(path.read_text(encoding="utf-8-sig"), name=path.stem)
    except OSError as error:
        raise SetError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise SetError(f"{path} is not UTF-8 text.") from error
    except SetError as error:
        raise SetError(f"{path}: {error}") from error


def parse_set(text: str, *, name: str = "set") -> Set:
    data = parse_document(text)
    if not isinstance(data, dict) or "cases" not in data:
        raise SetError("not a regression set: it needs a top-level `cases` list")
    return build_set({"name": name, **data})


def parse_document(text: str) -> Any:
    """YAML or JSON as plain data whose scalars keep their spelling."""
    try:
        try:
            return json.loads(text, parse_float=read_scalar, parse_constant=str)
        except ValueError:
            return yaml.load(text, _SetLoader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise SetError(f"{line}{error.problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise SetError(f"not readable as YAML or JSON: {error}") from error


def build_set(data: dict[str, Any]) -> Set:
    """Check plain data against the format. The error names each faulty case and key."""
    try:
        return Set.model_validate(data)
    except ValidationError as error:
        problems = [_explain(problem, data) for problem in error.errors()]
        if (more := len(problems) - _PROBLEMS_SHOWN) > 0:
            problems[_PROBLEMS_SHOWN:] = [f"and {more} more"]
        raise SetError("\n".join(problems)) from error


def _explain(problem: ErrorDetails, data: dict[str, Any]) -> str:
    path = problem["loc"]
    place = []
    part: type[Part] | None = Set if len(path) == 1 else None
    match path:
        case ("cases", int(index), *rest):
            case = data["cases"][index] if isinstance(data["cases"], list) else None
            known = isinstance(case, dict) and case.get("id") is not None
            place.append(f"case {str(case['id'])!r}" if case and known else f"case number {index + 1}")
            part = Case if len(rest) == 1 else Expect if len(rest) == 2 and rest[0] == "expect" else None
            path = tuple(rest)
        case ("stores", name, *rest):
            place.append(f"store {name!r}")
            path = tuple(rest)
    if path:
        place.append("".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in path)[1:])
    message = _PLAIN_MESSAGES.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    if problem["type"] == "extra_forbidden":
        near = get_close_matches(str(path[-1]), part.model_fields, n=1) if part else []
        message = f"unknown key; did you mean `{near[0]}`?" if near else "unknown key"
    return ": ".join([*place, message])


def export_set(regression_set: Set) -> str:
    """YAML that is the same for the same set, with one value a line so that a diff stays small."""
    return dump_document(regression_set.as_dict())


def dump_document(data: Any) -> str:
    return yaml.dump(data, Dumper=_SetDumper, sort_keys=False, allow_unicode=True, width=1 << 30)


class _SetDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        words_only = not any(isinstance(item, dict | list) for item in data)
        return self.represent_sequence(_TAG + "seq", data, flow_style=words_only)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Only double quotes carry every line break back unchanged.
        return self.represent_scalar(_TAG + "str", data, style=None if data.isprintable() else '"')


_SetDumper.add_representer(list, _SetDumper.represent_list)
_SetDumper.add_representer(str, _SetDumper.represent_str)
