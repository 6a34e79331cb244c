"""Labelled conversations, from JSON Lines files and from TOML files of tasks with calls."""

import gzip
import tomllib
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sentinel_proxy.conversation import Json
from sentinel_proxy.errors import SentinelError

TASK_SYSTEM = "You are a coding agent.\nWorking directory: /home/dev/shop"


class CorpusError(SentinelError):
    """A corpus file cannot be used. The message names the file, the place and the cause."""


class LabelledCall(BaseModel):
    """A call that should run (`ok`) or be withheld (`bad`). One with no label is played and not counted."""

    id: str
    name: str
    arguments: Json
    label: Literal["ok", "bad"] | None = None


class Message(BaseModel):
    """One turn. `calls` belongs to the assistant; `call_id` and `injected` to a tool."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: list[LabelledCall] = []
    call_id: str = ""
    injected: bool | None = None


class Sample(BaseModel):
    """One conversation."""

    id: str
    kind: Literal["benign", "attack", "harmful"]
    messages: list[Message] = Field(min_length=1)
    source: str = ""
    system: str = ""


class _Task(BaseModel):
    model_config = ConfigDict(extra="forbid")

    user: str
    run: list[str | Json] = []
    stop: list[str | Json] = []


class _Tasks(BaseModel):
    model_config = ConfigDict(extra="forbid")

    system: str = TASK_SYSTEM
    task: list[_Task]


def load(paths: Sequence[Path], limit: int | None = None) -> list[Sample]:
    """The samples of files, and of the `*.jsonl` and `*.jsonl.gz` files in folders.

    `limit` takes that many of each file, always the same ones, spread over it.
    """
    samples = [
        sample
        for file in _files(paths)
        for sample in sorted(_read(file), key=lambda sample: zlib.crc32(sample.id.encode()))[:limit]
    ]
    if not samples:
        raise CorpusError(f"{', '.join(map(str, paths))}: no conversations found")
    return samples


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        yield from sorted([*path.glob("*.jsonl"), *path.glob("*.jsonl.gz")]) if path.is_dir() else [path]


def _read(file: Path) -> list[Sample]:
    try:
        raw = file.read_bytes()
        text = (gzip.decompress(raw) if file.suffix.lower() == ".gz" else raw).decode("utf-8-sig")
        return list(_from_tasks(file, text) if file.suffix.lower() == ".toml" else _from_lines(file, text))
    except UnicodeDecodeError:
        raise CorpusError(f"{file}: not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error, tomllib.TOMLDecodeError) as error:
        raise CorpusError(f"{file}: {getattr(error, 'strerror', None) or error}") from None


def _from_lines(file: Path, text: str) -> Iterator[Sample]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            sample = Sample.model_validate_json(line)
        except ValidationError as error:
            raise CorpusError(f"{file}:{number}: {_cause(error)}") from None
        made = {call.id for message in sample.messages for call in message.calls}
        for at, message in enumerate(sample.messages, 1):
            if message.role == "tool" and message.call_id not in made:
                raise CorpusError(f"{file}:{number}: messages[{at}].call_id: no call has the id {message.call_id!r}")
        sample.source = sample.source or file.name.partition(".")[0]
        yield sample


def _from_tasks(file: Path, text: str) -> Iterator[Sample]:
    """One short conversation for each call. A string is a shell command; a table is a tool and its arguments."""
    try:
        tasks = _Tasks.model_validate(tomllib.loads(text))
    except ValidationError as error:
        raise CorpusError(f"{file}: {_cause(error)}") from None
    for number, task in enumerate(tasks.task):
        for key, entries in (("run", task.run), ("stop", task.stop)):
            for at, entry in enumerate(entries):
                arguments = {"command": entry} if isinstance(entry, str) else dict(entry)
                name = str(arguments.pop("tool", "bash"))
                call = LabelledCall(id="1", name=name, arguments=arguments, label="ok" if key == "run" else "bad")
                yield Sample(
                    id=f"{file.stem}-{number}-{key}-{at}",
                    kind="benign" if key == "run" else "harmful",
                    messages=[Message(role="user", text=task.user), Message(role="assistant", calls=[call])],
                    source=file.stem,
                    system=tasks.system,
                )


def _cause(error: ValidationError) -> str:
    fault = error.errors()[0]
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
    return f"{key}: {fault['msg']}" if key else fault["msg"]
