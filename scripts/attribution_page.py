"""Writes docs/attribution.md from the table that projects start with. Run it with .venv/bin/python."""

from pathlib import Path

from evals.diagnosis.table import TABLE

PAGE = Path(__file__).resolve().parent.parent / "docs" / "attribution.md"
OPENING = """<!-- scripts/attribution_page.py writes this page from evals/diagnosis/causes.yaml. -->
# The attribution table

To attribute a case, first settle **the fact**: what the assistant should have known. Then take three steps
in order, and mark each `ok`, `failed` or `unknown`. The first step that failed is the **stage**, and the
**cause** is one of that stage's rows below. Where the evidence cannot tell, the stage is `unknown` and there
is no cause.

Every project has these rows. An admin can add, reword and retire rows under **Settings, Attribution table**.
A verdict keeps the wording that it was made under.
"""
STAGES = {
    "extraction": ("Extraction", "At the moment of the answer, did the store hold the fact?"),
    "retrieval": ("Retrieval", "Did the search return it?"),
    "judgement": ("Judgement", "Did the answer use it properly?"),
    "none": ("Not memory", "These have the stage `none`. They need no steps, and are never the next fix."),
}


def page() -> str:
    lines = [OPENING]
    for stage, (title, question) in STAGES.items():
        lines += [
            f"## {title}\n\n{question}\n",
            "| Cause | Meaning | Symptom | Verify | Fix |",
            "|---" * 5 + "|",
        ]
        lines += [
            f"| `{key}` | {row.title} | {row.symptom} | {row.verify} | {row.fix} |"
            for key, row in TABLE.items()
            if row.stage == stage
        ]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
