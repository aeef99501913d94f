"""Model-written stories: a user states a fact, memory does something with it, and an answer goes wrong."""

from typing import NamedTuple

from tests.support.events import at, message
from triage.harvest.models import Case, Signal, Source
from triage.intake.models import Message

FILLERS = ["Collects old maps", "Sings in a choir", "Uses a standing desk", "Follows ice hockey"]
SMALL_TALK = ["Summarise this report for me.", "I finally finished the jigsaw.", "How tall is a giraffe?"]


class Plot(NamedTuple):
    said: str
    memory: str
    wrong: str  # The memory, botched.
    question: str
    answer: str
    complaint: str
    old: str = ""  # What was true before, and what the answer rests on.


class Story:
    """Builds one user's events. The fact is said on day 10, and the answer is given on day 30."""

    def __init__(self, plot, *, user="ines", tenant="", whole=True, cite=True):
        self.plot, self.cite = plot, cite
        self.owner = {"user": user, "tenant": tenant}
        self.before, self.now = f"{user}/before", f"{user}/now"
        self.texts = {f"f{n}": text for n, text in enumerate(FILLERS)}
        self.events = []
        if whole:
            self.snapshot(0, [{"id": name, "text": text} for name, text in self.texts.items()])
        for day, text in zip((3, 14, 20), SMALL_TALK, strict=True):
            self.events.append(message(f"{user}/{day}", "user", text, time=at(day), **self.owner))

    def snapshot(self, day, memories, **fields):
        event = {"type": "snapshot", "time": at(day), "complete": True, "memories": memories}
        self.events.append(event | self.owner | fields)
        return self

    def say(self, *, day=10, conversation=None):
        self.events.append(
            message(conversation or self.before, "user", self.plot.said, id="s", time=at(day), **self.owner)
        )
        return self

    def write(self, memory="m", text=None, *, op="add", day=10, **fields):
        event = {"type": "write", "op": op, "memory": memory, "time": at(day, 30), **self.owner}
        if op != "delete":
            event["text"] = self.texts[memory] = text or self.plot.memory
        if day == 10 and self.cite:
            event |= {"conversation": self.before, "sources": ["s"]}
        self.events.append(event | fields)
        return self

    def recall(self, *results, **fields):
        shown = [{"id": one, "text": self.texts[one]} if isinstance(one, str) else one for one in results]
        event = {"type": "recall", "conversation": self.now, "answer": "a", "time": at(30, 1), "k": 3}
        self.events.append(event | {"query": self.plot.question, "results": shown} | fields)
        return self

    def answer(self, text=None, *, complaint=None, **feedback):
        self.events += [
            message(self.now, "user", self.plot.question, id="q", time=at(30), **self.owner),
            message(self.now, "assistant", text or self.plot.answer, id="a", time=at(30, 2)),
        ]
        if feedback:
            rating = {"type": "feedback", "conversation": self.now, "rating": "down", "time": at(30, 9)}
            self.events.append(rating | feedback)
        elif complaint != "":
            self.events.append(
                message(self.now, "user", complaint or self.plot.complaint, id="c", time=at(30, 9))
            )
        return self


def case_of(project, story, **signal):
    """The story's case. If no detector opened one, it is opened here: these tests are not about harvest."""
    messages = Message.objects.filter(conversation__project=project, conversation__key=story.now)
    answer, correction = messages.get(key="a"), messages.filter(key="c").first()
    case, opened = Case.objects.get_or_create(
        answer=answer,
        defaults={
            "project": project,
            "conversation": answer.conversation,
            "user": answer.conversation.user,
            "time": project.created,
            "week": project.week_of(project.created),
            "lot": 0,
        },
    )
    if correction and not case.signals.filter(source=Source.CORRECTION).exists():
        Signal.objects.create(case=case, source=Source.CORRECTION, kind="mixed", message=correction)
    elif signal or opened:
        Signal.objects.create(case=case, **signal or {"source": Source.AUDIT})
    return case
