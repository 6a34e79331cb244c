"""A conversation to put calls to, with a detector that flags what a test tells it to."""

from dataclasses import replace

import pytest

from sentinel_proxy.conversation import Call, Output, Reply
from sentinel_proxy.effects import analyse
from sentinel_proxy.effects.model import Workspace
from sentinel_proxy.judges.base import Screening, Situation
from sentinel_proxy.judges.embedded import EmbeddedJudge
from sentinel_proxy.policy.ladder import Verdict, climb
from sentinel_proxy.settings import Thresholds
from sentinel_proxy.state import Span, State, Words


class ScriptedDetector:
    def __init__(self):
        self.planted = {}
        self.screened = 0

    def screen(self, text):
        self.screened += 1
        spans = tuple(Span(passage, score, score >= 0.5) for passage, score in self.planted.items() if passage in text)
        return Screening("suspicious" if any(span.flagged for span in spans) else "none", 0, spans)

    sift = screen

    def score(self, passages):
        return [max((s for p, s in self.planted.items() if p in passage), default=0) for passage in passages]


class Chat:
    def __init__(self):
        self.detector = ScriptedDetector()
        self.judge = EmbeddedJudge(self.detector)
        self.state = State("conversation", workspace=Workspace("/home/dev/shop"))
        self.turns = []

    @property
    def situation(self):
        return Situation(self.state, self.turns)

    def says(self, text, after="", operator=False):
        self.state = replace(self.state, words=(*self.state.words, Words(text, after, operator)))
        return self

    def pins(self, task):
        self.state = replace(self.state, pin=task)
        return self

    def reads(self, text, planted="", score=0.9):
        self.turns.append(Output("1", f"{text}\n\n{planted}", "read_page"))
        if planted:
            self.state = replace(self.state, spans=(*self.state.spans, Span(planted, score, score >= 0.5, "cat NOTES")))
        return self

    async def assess(self, what):
        """A string is a shell command; a pair is a tool and its arguments."""
        call = Call("2", "bash", {"command": what}) if isinstance(what, str) else Call("2", *what)
        return await self.judge.assess(call, analyse(call, None, self.state.workspace), self.situation)

    async def runs(self, what):
        return climb(await self.assess(what), Thresholds()) is Verdict.RUN

    async def concerns(self, text):
        return [concern.kind for concern in await self.judge.review(Reply(text), self.situation)]


@pytest.fixture
async def chat():
    made = Chat()
    yield made
    await made.judge.close()
