"""Rewrites fields by what their models declare them to hold."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.db.models import Model, QuerySet

from triage.projects.texts import Text

Clean = Callable[[str], str]


def link(model: type[Model], owner: type[Model]) -> str | None:
    """The field by which the model's rows belong to the owner's."""
    links = (field.name for field in model._meta.fields if field.related_model is owner)
    return "pk" if model is owner else next(links, None)


def rewrite(
    text: Text, owners: QuerySet[Any], change: Callable[[Any], Any]
) -> dict[tuple[type[Model], str], dict[int, int]]:
    """In these rows and those that belong to them. Returns, by model and field, each changed row's owner."""
    changed: dict[tuple[type[Model], str], dict[int, int]] = defaultdict(dict)
    for model, name, _, only, keys in text.fields():
        if to_owner := link(model, owners.model):
            rows = model._default_manager.filter(
                only, **{f"{to_owner}__in": owners, f"{name}__isnull": False}
            )
            for pk, owner, old in rows.values_list("pk", to_owner, name).iterator():
                new = old | {key: change(old[key]) for key in keys if key in old} if keys else change(old)
                if new != old:
                    rows.filter(pk=pk).update(**{name: new})
                    changed[model, name][pk] = owner
    return changed


def throughout(clean: Clean) -> Callable[[Any], Any]:
    """Cleans a text, or each text in JSON."""

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: cleaned(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(cleaned, value))
        return clean(value) if isinstance(value, str) else value

    return cleaned
