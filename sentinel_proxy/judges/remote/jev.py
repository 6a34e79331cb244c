"""Jev's System One protocol.

An answer is refused if a field that is used is wrong, or if another field contradicts it. Fields that nothing here
depends on, such as `usage` and `confidence`, may be missing: compatible servers differ in those.
"""

from collections.abc import Callable, Mapping
from typing import Annotated

import msgspec

from sentinel_proxy.conversation import Json
from sentinel_proxy.errors import JudgeError
from sentinel_proxy.judges.remote.endpoint import Endpoint, base_url
from sentinel_proxy.judges.remote.questions import Answers, Question
from sentinel_proxy.settings import Remote

_SERVICE = "https://api.typesafe.ai"
_ROUNDING = 0.03

type _Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class _Answer(msgspec.Struct):
    type: str
    probabilities: dict[str, _Share] | None = None
    noul: _Share | None = None
    choice: str | None = None
    score: float | None = None
    legend: dict[str, object] | None = None


class _Response(msgspec.Struct):
    answers: dict[str, _Answer]


class Jev:
    """TypeSafe's service, or a compatible server."""

    name = "jev"

    def __init__(self, remote: Remote, environment: Mapping[str, str]) -> None:
        address = remote.url or environment.get("TYPESAFE_BASE_URL") or _SERVICE
        url = base_url(address, "remote.url" if remote.url else "TYPESAFE_BASE_URL")
        url = url.copy_with(path=url.path.rstrip("/").removesuffix("/v1") + "/v1/systemone")
        self._endpoint = Endpoint(url, remote.key_variable or "TYPESAFE_API_KEY", remote, environment)
        self._model = remote.model or "jev-latest"

    async def ask(self, state: Json, questions: Mapping[str, Question], report: Callable[[Json], None]) -> Answers:
        """Ask all questions in one request."""
        body = {"model": self._model, "state": state, "questions": {n: _written(q) for n, q in questions.items()}}
        report(body)
        try:
            answers = msgspec.json.decode(await self._endpoint.post(body), type=_Response).answers
            if answers.keys() != questions.keys():
                raise ValueError("it does not answer the questions that were asked")
            return {name: _shares(answers[name], question) for name, question in questions.items()}
        except (ValueError, msgspec.DecodeError, RecursionError) as flaw:
            raise JudgeError(f"Jev's answer is malformed: {flaw}") from None

    async def close(self) -> None:
        """Release the connections."""
        await self._endpoint.close()


def _written(question: Question) -> Json:
    criteria = list(question.options.values()) if question.kind == "score" else dict(question.options)
    return {"type": question.kind, "instructions": question.text, "criteria": criteria}


def _shares(answer: _Answer, question: Question) -> dict[str, float]:
    if answer.type != question.kind:
        raise ValueError(f"a {question.kind} question got another type of answer")
    if question.kind == "noul":
        if answer.noul is None:
            raise ValueError("a noul has no probability")
        return {"true": answer.noul, "false": 1 - answer.noul}
    keys = [str(level) for level in range(len(question.options))] if question.kind == "score" else [*question.options]
    given = answer.probabilities or {}
    if given.keys() != set(keys) or (answer.legend and answer.legend.keys() != given.keys()):
        raise ValueError("the options are not those that were offered")
    total = sum(given.values())
    if abs(total - 1) > _ROUNDING:
        raise ValueError(f"the probabilities add up to {total:.2f}")
    if answer.choice is not None and given.get(answer.choice) != max(given.values()):
        raise ValueError("the choice is not the most probable option")
    mean = sum(level * given[key] for level, key in enumerate(keys))
    if answer.score is not None and abs(answer.score - mean) > _ROUNDING:
        raise ValueError("the score does not follow from its probabilities")
    return {option: given[key] / total for option, key in zip(question.options, keys, strict=True)}
