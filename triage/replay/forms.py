import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from django import forms
from django.core import signing
from django.forms.boundfield import BoundField
from django.http import QueryDict

from evals.errors import Refused
from evals.runs.runner import MOST_REPEATS
from evals.sets.files import dump_document, parse_document
from evals.sets.scalars import option_text, read_options
from evals.targets.protocol import Option
from triage.projects.models import Target
from triage.replay.editing import Excerpt
from triage.replay.models import Run
from triage.replay.targets import LONGEST_TIMEOUT, SHORTEST_TIMEOUT, Reach, description_of

_OPTION = "option-"
_SALT = "case-form"
_K = Option(name="k", help="How many memories a search is asked for.")


class TimeoutField(forms.FloatField):
    def __init__(self, **more: Any) -> None:
        more = {"label": "Timeout, in seconds"} | more
        super().__init__(min_value=SHORTEST_TIMEOUT, max_value=LONGEST_TIMEOUT, **more)


class RunForm(forms.Form):
    """A field for each option that the target describes. One that is left at its default is not sent."""

    baseline = forms.TypedChoiceField(label="Compare with", required=False, coerce=int, empty_value=None)
    repeats = forms.IntegerField(
        label="Attempts at each case", initial=1, min_value=1, max_value=MOST_REPEATS
    )
    timeout = TimeoutField(required=False)
    other = forms.CharField(
        label="Other options",
        required=False,
        widget=forms.TextInput({"placeholder": "name=value name=value"}),
    )

    def __init__(
        self,
        data: QueryDict | None,
        *,
        target: Target,
        earlier: Sequence[Run],
        like: Run | None,
        baseline: Run | None = None,
    ) -> None:
        """`like` is the run to start from: its options are filled in."""
        super().__init__(data)
        self.target = target
        self.fields["timeout"].widget.attrs["placeholder"] = f"{target.profile.timeout:g}"
        self.offered = {option.name: option for option in (_K, *description_of(target).options)}
        self.earlier = {run.pk: run for run in (baseline, like, *earlier) if run}
        compared = self.fields["baseline"]
        assert isinstance(compared, forms.ChoiceField)
        compared.initial = baseline and baseline.pk
        compared.choices = [("", "Nothing"), *((pk, _label(run)) for pk, run in self.earlier.items())]
        chosen = like.options if like else {}
        for name, option in self.offered.items():
            self.fields[_OPTION + name] = _field_for(option, chosen)
        if like:
            unknown = [pair for pair in like.option_pairs if pair.partition("=")[0] not in self.offered]
            self.initial = {"repeats": like.repeats, "other": shlex.join(unknown)}
            if like.target_id == target.pk and like.timeout > target.profile.timeout:
                self.initial["timeout"] = f"{like.timeout:g}"

    def reach(self) -> Reach:
        reach = Reach.of(self.target)
        return replace(reach, timeout=self.cleaned_data["timeout"] or reach.timeout)

    def option_fields(self) -> list[BoundField]:
        return [self[_OPTION + name] for name in self.offered]

    def clean_other(self) -> dict[str, Any]:
        try:
            return read_options(shlex.split(self.cleaned_data["other"]))
        except (Refused, ValueError) as error:
            raise forms.ValidationError(str(error)) from error

    def options(self) -> dict[str, Any]:
        options = {}
        for name, option in self.offered.items():
            given = self.cleaned_data[_OPTION + name]
            if given not in ("", None):
                value = read_options([f"_={given}"])["_"] if isinstance(given, str) else given
                if value != option.default or name == "k":  # With no k, each case has its own.
                    options[name] = value
        return {**options, **self.cleaned_data["other"]}


def _label(run: Run) -> str:
    return f"{run}: {run.version}, {' '.join(run.option_pairs) or 'no options'} (gate: {run.gate})"


def _field_for(option: Option, chosen: Mapping[str, Any]) -> forms.Field:
    common: dict[str, Any] = {"label": option.name, "help_text": option.help, "required": False}
    value = chosen.get(option.name, option.default)
    if option.name == "k":
        widget = forms.NumberInput({"placeholder": "per case"})
        return forms.IntegerField(min_value=1, initial=chosen.get("k"), widget=widget, **common)
    if isinstance(option.default, bool):
        return forms.BooleanField(initial=bool(value), **common)
    text = "" if value is None else option_text(value)
    if option.choices:
        return forms.ChoiceField(
            choices=[(one, one) for one in dict.fromkeys([*option.choices, text])], initial=text, **common
        )
    return forms.CharField(initial=text, **common)


class _YamlField(forms.CharField):
    widget = forms.Textarea({"class": "yaml", "rows": 18, "spellcheck": "false"})

    def clean(self, value: Any) -> dict[str, Any]:
        try:
            data = parse_document(super().clean(value)) or {}
        except Refused as error:
            raise forms.ValidationError(str(error)) from error
        if not isinstance(data, dict):
            raise forms.ValidationError("Write keys and values, as in a set file.")
        return data


class CaseForm(forms.Form):
    case = _YamlField(strip=False, help_text="As in a set file. Remove “open” once it is fixed.")
    stores = _YamlField(
        strip=False, required=False, help_text="By name. Other cases that use a store see the change too."
    )
    # What the page began with, compressed, so that saving can tell this member's changes from others'.
    shown = forms.CharField(widget=forms.HiddenInput, required=False)
    overruling = forms.BooleanField(widget=forms.HiddenInput, required=False)

    @staticmethod
    def filled(text: Excerpt, *, shown: Excerpt) -> dict[str, Any]:
        return {
            "case": dump_document(text.case),
            "stores": dump_document(text.stores),
            "shown": signing.dumps([shown.case, shown.stores], salt=_SALT, compress=True),
        }

    def excerpt_shown(self) -> Excerpt | None:
        try:
            return Excerpt(*signing.loads(self.data.get("shown", ""), salt=_SALT))
        except signing.BadSignature:
            return None
