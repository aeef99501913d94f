"""A user to erase, whose traces can be searched for."""

from tests.support.events import at, message, story, work
from triage.privacy.erasure import request_erasure, subject_of

MARKS = ("zelda", "quokka")
"""Her id, and a word that is in all that she says and all that is written about her."""


def hers(user="zelda", **options):
    def marked(value):
        if isinstance(value, dict):
            return {
                key: f"{one} quokka" if key in ("text", "query") else marked(one)
                for key, one in value.items()
            }
        return list(map(marked, value)) if isinstance(value, list) else value

    return marked(story(user, **options))


def leak(user="jo", conversation="jo/leak", **owner):
    result = {"id": "zelda-m1", "text": "Keeps a quokka", "score": 0.9, "user": "zelda"} | owner
    return [
        message(conversation, "user", "Which pets have I got?", user=user, time=at(14)),
        {"type": "recall", "conversation": conversation, "time": at(14, 1), "results": [result, "Has a dog"]},
        message(conversation, "assistant", "A dog, and a marsupial.", id="a", time=at(14, 2)),
    ]


def erase(project, user="zelda", tenant=""):
    done = request_erasure(subject=subject_of(project, tenant=tenant, user=user))
    work(project)
    done.refresh_from_db()
    return done


def case_of(project, conversation):
    return project.cases.get(conversation__key=conversation)
