"""A simulated user, who knows what they said, judges each real answer, and reacts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random

from triage.operations.demo.memory.store import DemoMemory, DemoStore, superseded_ids
from triage.operations.demo.people.conversation import ChatTurn, DemoChat
from triage.operations.demo.people.lives import Life, lives, speech
from triage.operations.demo.people.true_cause import Belief, diagnose, returned_deleted_content

QUESTIONS_A_VISIT = (1, 2, 2, 3)
LIKINGS_A_TOPIC = (1, 2, 2, 2, 2, 3)
WEEKS_PUT_OFF = 2
"""How long someone avoids a topic after it let them down."""
REACTIONS = {"correct": 50, "correct barely": 8, "thumbs-down": 28, "silence": 12}
CHANCE_OF_AN_EDIT = 0.4


@dataclass(frozen=True)
class Truth:
    """What only the simulator knows about an answer."""

    exchange: ChatTurn
    cause: str | None = None
    """None when nothing was wrong."""
    reported: bool = False
    topic: str | None = None
    expected: str | None = None
    """The value that a good answer holds."""
    fact: str = ""
    """That value in the user's words."""
    about_the_past: bool = False


@dataclass
class Week:
    number: int
    random: Random
    truths: dict[str, Truth] = field(default_factory=dict)
    _used: set[str] = field(default_factory=set)

    def pick(self, wordings: Sequence[str]) -> str:
        """Prefers what nobody has said this week, so that cases read differently."""
        wording = self.random.choice(self.unused(wordings) or wordings)
        self._used.add(wording)
        return wording

    def unused(self, wordings: Sequence[str]) -> list[str]:
        return [wording for wording in wordings if wording not in self._used]


Errand = Callable[[DemoChat, Week], object]


class Person:
    def __init__(self, life: Life, random: Random) -> None:
        self.life = life
        self.store = DemoStore()
        self._random = random
        self._speech = speech(life.language)
        self._beliefs = {topic: Belief(topic, value, imagined=True) for topic, value in life.imagines.items()}
        self._let_down: dict[str, int] = {}
        self._likings = self._choose_likings()
        self._asked_this_visit: set[str] = set()

    def visit(self, conversation: DemoChat, week: Week, *, first: bool) -> None:
        """News comes on the first visit of a week, and chatter on the others."""
        self._read_policies(week.number)
        self._asked_this_visit.clear()
        errands = self._news(week.number) if first else self._chatter(week.number)
        if not first or week.number > 1:
            errands = [self._ask] * self._random.choice(QUESTIONS_A_VISIT) + errands
        for errand in errands:
            errand(conversation, week)

    def _choose_likings(self) -> list[str]:
        likings: list[str] = []
        for topic in self.life.facts:
            pool = self._speech.topics[topic].likes
            if topic == self.life.repeats:
                likings += [pool[0]] * 3
            else:
                likings += self._random.sample(pool, min(len(pool), self._random.choice(LIKINGS_A_TOPIC)))
        self._random.shuffle(likings)
        return likings

    def _read_policies(self, week: int) -> None:
        for topic, issues in lives().tenants.get(self.life.tenant or "", {}).items():
            self._beliefs[topic] = Belief(topic, issues[max(start for start in issues if start <= week)])

    def _news(self, week: int) -> list[Errand]:
        return [
            partial(self._tell, topic, values[week])
            for topic, values in self.life.facts.items()
            if week in values
        ]

    def _chatter(self, week: int) -> list[Errand]:
        lines = [self.life.mentions[week]] if week in self.life.mentions else []
        for _ in range(self._random.choice((1, 1, 2))):
            if self._likings:
                lines.append(self._random.choice(self._speech.likes).format(self._likings.pop()))
        if self._random.random() < 0.12:
            lines.append(self._random.choice(self._speech.remarks))
        errands: list[Errand] = [partial(self._say, line) for line in lines]
        return [*errands, self._make_small_talk] if self._random.random() < 0.85 else errands

    def _say(self, text: str, conversation: DemoChat, week: Week) -> ChatTurn:
        exchange = conversation.say(text)
        leaked = returned_deleted_content(exchange.reply, exchange.memories)
        week.truths[exchange.answer] = Truth(exchange, "incomplete_cascade" if leaked else None)
        return exchange

    def _tell(self, topic: str, value: str | None, conversation: DemoChat, week: Week) -> None:
        phrases, held = self._speech.topics[topic], self._beliefs.get(topic)
        old = held.value if held else None
        wordings = phrases.forgets if value is None else phrases.changes if held else phrases.states
        exchange = self._say(self._random.choice(wordings).format(value=value, old=old), conversation, week)
        self._let_down.pop(topic, None)
        if value is None:
            self._beliefs[topic] = replace(self._beliefs[topic], withdrawn=True)
        else:
            self._beliefs[topic] = Belief(topic, value, old, conversation.id, exchange.writes)

    def _make_small_talk(self, conversation: DemoChat, week: Week) -> None:
        exchange = self._say(week.pick(self._speech.small_talk), conversation, week)
        if self._random.random() < 0.15:
            comment = {"comment": week.pick(self._speech.comments["other"])}
            conversation.rate(exchange, "down", **self._random.choice([comment, comment, {}]))
            truth = week.truths[exchange.answer]
            week.truths[exchange.answer] = replace(truth, cause=truth.cause or "not_memory", reported=True)

    def _ask(self, conversation: DemoChat, week: Week) -> None:
        beliefs = [
            belief
            for topic, belief in self._beliefs.items()
            if topic not in self._asked_this_visit
            and week.unused(self._speech.topics[topic].asks)
            and week.number >= self._let_down.get(topic, -WEEKS_PUT_OFF) + WEEKS_PUT_OFF
        ]
        if not beliefs:
            return
        # What has just changed is on a person's mind.
        weights = [0.3 if each.imagined else 3 if each.previous or each.withdrawn else 1 for each in beliefs]
        [belief] = self._random.choices(beliefs, weights)
        self._asked_this_visit.add(belief.topic)
        phrases = self._speech.topics[belief.topic]
        wordings = phrases.asks
        if belief.previous and week.unused(phrases.asks_past) and self._random.random() < 0.12:
            wordings, belief = phrases.asks_past, Belief(belief.topic, belief.previous)
            if not any(memory.value(belief.topic) == belief.value for memory in self.store.memories):
                return
        self._judge(belief, self._say(week.pick(wordings), conversation, week), conversation, week)

    def _judge(self, belief: Belief, exchange: ChatTurn, conversation: DemoChat, week: Week) -> None:
        about_the_past = belief != self._beliefs[belief.topic]
        truth = replace(week.truths[exchange.answer], topic=belief.topic, about_the_past=about_the_past)
        if not belief.withdrawn:
            truth = replace(truth, expected=belief.value, fact=self._clause(belief))
        if (belief.value in exchange.reply.text) == belief.withdrawn:
            cause = diagnose(
                belief, exchange.reply, exchange.memories, conversation=conversation.id, now=conversation.now
            )
            self._let_down[belief.topic] = week.number
            truth = replace(truth, cause=cause, reported=self._complain(belief, exchange, conversation, week))
        elif (mood := self._random.random()) < 0.12:
            conversation.rate(exchange, "up")
        elif mood < 0.24:
            self._say(self._random.choice(self._speech.thanks), conversation, week)
        week.truths[exchange.answer] = truth

    def _complain(self, belief: Belief, exchange: ChatTurn, conversation: DemoChat, week: Week) -> bool:
        """Whether they showed it."""
        used = exchange.reply.used
        wrong = used.value(belief.topic) if used else None
        clause = self._clause(belief)
        words = {"clause": clause, "Clause": clause[0].upper() + clause[1:], "wrong": wrong}
        is_policy = belief.topic in lives().policies
        [reaction] = self._random.choices(list(REACTIONS), list(REACTIONS.values()))
        if belief.withdrawn:
            self._say(week.pick(self._speech.corrections["deleted"]).format(**words), conversation, week)
        elif reaction == "silence" or belief != self._beliefs[belief.topic]:
            return False
        elif used and wrong and self._can_edit(used) and self._random.random() < CHANCE_OF_AN_EDIT:
            conversation.edit_memory(used, used.text.replace(wrong, belief.value))
        elif reaction == "thumbs-down" or is_policy:
            wordings = self._speech.comments["policy" if is_policy else "memory"]
            comment, expected = {"comment": week.pick(wordings).format(**words)}, {"expected": belief.value}
            details = self._random.choice([comment, comment, comment | expected, expected, {}])
            conversation.rate(exchange, "down", **details)
        else:
            kind = "bare" if reaction == "correct barely" else self._grievance(belief, wrong, exchange)
            correction = week.pick(self._speech.corrections[kind]).format(**words)
            if writes := self._say(correction, conversation, week).writes:
                self._beliefs[belief.topic] = replace(
                    belief, imagined=False, writes=[*belief.writes, *writes]
                )
        return True

    def _clause(self, belief: Belief) -> str:
        return self._speech.topics[belief.topic].clause.format(value=belief.value)

    def _grievance(self, belief: Belief, wrong: str | None, exchange: ChatTurn) -> str:
        if wrong and wrong not in belief.value:
            return "wrong"
        was_asked = exchange.reply.text.endswith(("?", "？"))
        return "asked" if was_asked and self._random.random() < 0.4 else "missing"

    def _can_edit(self, memory: DemoMemory) -> bool:
        """The assistant's memory page lists only a user's own current facts."""
        return memory.kind == "fact" and memory.id not in superseded_ids(self.store.memories)
