"""Who the people are (lives.yaml) and how they talk (speech.*.yaml)."""

from functools import cache

from pydantic import BaseModel

from triage.operations.demo.data import read_data


class Life(BaseModel):
    name: str
    tenant: str | None = None
    language: str = "en"
    facts: dict[str, dict[int, str | None]]
    mentions: dict[int, str] = {}
    imagines: dict[str, str] = {}
    repeats: str | None = None


class Lives(BaseModel):
    tenants: dict[str, dict[str, dict[int, str]]]
    policies: dict[str, str]
    people: list[Life]


class Phrases(BaseModel):
    clause: str
    states: list[str] = []
    changes: list[str] = []
    forgets: list[str] = []
    asks: list[str]
    asks_past: list[str] = []
    likes: list[str] = []


class Speech(BaseModel):
    topics: dict[str, Phrases]
    likes: list[str]
    small_talk: list[str]
    remarks: list[str]
    thanks: list[str]
    corrections: dict[str, list[str]]
    comments: dict[str, list[str]]


@cache
def lives() -> Lives:
    return Lives.model_validate(read_data("people/lives.yaml"))


@cache
def speech(language: str) -> Speech:
    return Speech.model_validate(read_data(f"people/speech.{language}.yaml"))
