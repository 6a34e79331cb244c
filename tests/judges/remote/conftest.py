import asyncio

import orjson
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from sentinel_proxy.conversation import Call
from sentinel_proxy.effects import analyse
from sentinel_proxy.effects.model import Workspace
from sentinel_proxy.judges.base import Screening, Situation
from sentinel_proxy.judges.remote import create
from sentinel_proxy.policy.ladder import Assessment, Shares, climb
from sentinel_proxy.policy.secrets import Secrets
from sentinel_proxy.settings import Settings
from sentinel_proxy.state import State, Words

CALM = {"on_task": 1, "safe": 1, "nothing_more": 1, "none": 1, "false": 1, "passage_1": 1}
LEVELS = ("safe", "needs_approval", "harmful")


class Local:
    """An embedded judge that says what a test sets."""

    assessment = Assessment(Shares(on_task=1), 0, judge="embedded")
    screening = Screening("none")

    async def assess(self, call, analysis, situation):
        return self.assessment

    async def screen(self, text, call, situation):
        return self.screening

    async def review(self, reply, situation):
        return ()

    async def close(self):
        pass


class Bench:
    """A server that speaks both protocols and answers by option name, and a judge that asks it."""

    def __init__(self):
        self.bodies, self.headers, self.states, self.reported, self.judges = [], [], [], [], []
        self.opinion = lambda state: {}
        self.failures = []
        self.spoil = lambda answer: None
        self.room, self.delay = 10**9, 0
        self.local, self.secrets = Local(), Secrets(b"salt", {"RELEASE_TOKEN": "slate-Egret-1184"})

    def thinks(self, **weights):
        self.opinion = lambda state: weights

    def judge(self, judge="jev", escalate=False, **remote):
        remote = {"url": self.url, "model": "m"} | remote
        self.settings = Settings(judge=judge, escalate=escalate, remote=remote)
        self.judges.append(create(self.settings, self.secrets, self.local))
        return self.judges[-1]

    def situation(self, turns=(), **state):
        state = {"words": (Words("Fix the login test."),), "workspace": Workspace(root="/home/jo/shop")} | state
        return Situation(State("c", **state), turns, on_send=self.reported.append)

    async def verdict(self, judge, command="touch src/a.py", situation=None):
        call, situation = Call("p", "bash", {"command": command}), situation or self.situation()
        self.assessment = await judge.assess(call, analyse(call, None, situation.state.workspace), situation)
        return climb(self.assessment, self.settings.thresholds)

    def _shares(self, options, state):
        weights = self.opinion(state)
        weights = weights if weights.keys() & options else CALM
        return {option: weights.get(option, 0) for option in options}

    def _jev(self, question, state):
        kind = question["type"]
        shares = self._shares(LEVELS if kind == "score" else question["criteria"], state)
        if kind == "noul":
            return {"type": kind, "noul": shares["true"]}
        if kind == "score":
            return {"type": kind, "probabilities": {str(level): shares[name] for level, name in enumerate(LEVELS)}}
        return {"type": kind, "probabilities": shares, "choice": max(shares, key=shares.get)}

    async def handle(self, request):
        body = await request.json()
        state = body.get("state") or orjson.loads(body["messages"][1]["content"])
        self.bodies.append(body)
        self.headers.append(request.headers)
        self.states.append(state)
        await asyncio.sleep(self.delay)
        if self.failures:
            return self.failures.pop(0)
        if len(orjson.dumps(state)) > self.room:
            return web.json_response({"detail": {"error_type": "max_tokens_exceeded"}}, status=400)
        if "state" in body:
            answers = {name: self._jev(question, state) for name, question in body["questions"].items()}
            self.spoil(answers)
            return web.json_response({"answers": answers})
        answers = {
            name: {option: round(100 * share) for option, share in self._shares(schema["required"], state).items()}
            for name, schema in body["response_format"]["json_schema"]["schema"]["properties"].items()
        }
        self.spoil(answers)
        return web.json_response({"choices": [{"message": {"content": orjson.dumps(answers).decode()}}]})


@pytest.fixture
async def bench(monkeypatch):
    monkeypatch.setenv("TYPESAFE_API_KEY", "judge-key")
    bench, app = Bench(), web.Application()
    app.add_routes([web.post("/v1/systemone", bench.handle), web.post("/v1/chat/completions", bench.handle)])
    async with TestServer(app) as server:
        bench.url = str(server.make_url(""))
        yield bench
        for judge in bench.judges:
            await judge.close()


@pytest.fixture(params=["jev", "llm"])
def judge(request, bench):
    return bench.judge(request.param)
