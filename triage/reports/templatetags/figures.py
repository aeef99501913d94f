from django import template

from evals.figures import Figure
from triage.reports.health.gauges import show

register = template.Library()


@register.filter
def value(figure: Figure, unit: str = "rate") -> str:
    return "" if figure.value is None else show(figure.value, unit)


@register.filter
def lack(figure: Figure) -> str:
    """Why a figure has no value."""
    if figure.status == "not_collected":
        return f"Not collected. It needs {figure.need}.".replace("`", "")
    return f"Too few to say: it has {figure.n:,}, and needs {figure.need}."
