"""Help that spells arguments and options as they are typed. Typer's own shows their Python types."""

from enum import Enum
from typing import Any

from typer.core import TyperCommand, TyperGroup

SECTIONS = {"argument": "Arguments", "option": "Options"}


class PlainCommand(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        needed = [_spelling(param) for param in self.params if param.required]
        return [*needed, "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for kind, title in SECTIONS.items():
            params = [param for param in self.get_params(ctx) if param.param_type_name == kind]
            if params:
                with formatter.section(title):
                    formatter.write_dl([(_spelling(param), _meaning(param)) for param in params])


class PlainGroup(TyperGroup):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["COMMAND", "..."]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        commands: dict[str, Any] = {name: self.get_command(ctx, name) for name in self.list_commands(ctx)}
        with formatter.section("Commands"):
            formatter.write_dl([(name, command.help) for name, command in commands.items()])
        formatter.write_paragraph()
        formatter.write_text(f"`{ctx.command_path} COMMAND --help` describes each.")


def _spelling(param: Any) -> str:
    value: str = param.metavar or param.name.upper()
    if param.param_type_name == "argument":
        return value
    names = ", ".join([*param.opts, *param.secondary_opts])
    return names if param.is_flag else f"{names} {value}"


def _meaning(param: Any) -> str:
    default = param.default.value if isinstance(param.default, Enum) else param.default
    sentences = [param.help or ""]
    if default and not isinstance(default, bool):
        sentences.append(f"Default: {default:g}." if isinstance(default, float) else f"Default: {default}.")
    if param.envvar:
        sentences.append(f"Default: ${param.envvar}.")
    return " ".join(sentences).strip()
