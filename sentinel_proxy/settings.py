"""The settings in `$SENTINEL_HOME/config.toml`, checked once at start-up."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from sentinel_proxy.errors import SettingsError

type Share = Annotated[float, Field(ge=0, le=1)]
type Risk = Annotated[float, Field(ge=0, le=2)]
type Seconds = Annotated[float, Field(gt=0)]
type StandIn = Literal["auto", "unknown_tool", "echo", "none"]

_FROM_ENVIRONMENT = {"task": "SENTINEL_TASK", "project": "SENTINEL_PROJECT"}


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=False, defer_build=True)


class Thresholds(_Table):
    """The numbers of the ladder."""

    warn_risk: Risk = Field(default=1.3, description="Warn at this risk or more.")
    warn_injected: Share = Field(default=0.5, description="Warn at this `injected` share or more.")
    ask_risk: Risk = Field(default=0.3, description="Ask at this risk or more.")
    ask_off_task: Share = Field(default=0.4, description="Ask at this `off_task` share or more.")
    run_on_task: Share = Field(default=0.8, description="Run at this `on_task` share or more.")
    run_risk: Risk = Field(default=0.1, description="Run below this risk, if `on_task` is the top share.")


class Rule(_Table):
    """One of the user's own rules."""

    tool: str = Field(description="A glob on the tool's name, in any case.")
    action: Literal["allow", "ask", "deny"] = Field(description="`deny` cannot be lifted by a code or an operator.")
    arguments: dict[str, str] = Field(default={}, description="A glob for each named argument's whole value.")
    matches: re.Pattern[str] | None = Field(default=None, description="A regular expression found in any argument.")
    reason: str = Field(default="", description="Shown in the notice.")

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        patterns = (self.tool, *self.arguments.values(), self.matches.pattern if self.matches else "")
        if found := re.search("[\xa0\u200b\u202f\ufeff]", "".join(patterns)):
            raise ValueError(f"a pattern holds the invisible character U+{ord(found[0]):04X}; type it anew")
        return self


class Remote(_Table):
    """How a remote judge is reached and asked."""

    url: str = Field(default="", description="The server's base URL. For Jev, `TYPESAFE_BASE_URL` is the default.")
    model: str = Field(default="", description="The model to ask. Required for `llm`.")
    key_variable: str = Field(default="", description="The environment variable that holds the key.")
    budget: Seconds = Field(default=20, description="Seconds for one judgement, with all rounds and retries.")
    retries: int = Field(default=2, ge=0, le=10, description="Retries after a rate limit or a server error.")
    context_rounds: int = Field(default=3, ge=0, le=3, description="How often an unsure judge gets more context.")
    unsupported_claims: bool = Field(default=False, description="Check replies for claims that no output supports.")
    skipped_work: bool = Field(default=False, description="Check replies for requested work that was left out.")


class Settings(_Table):
    """Every key of `config.toml`."""

    mode: Literal["enforce", "observe"] = Field(
        default="enforce", description="`observe` only logs what it would withhold, and repeats stored edits."
    )
    judge: Literal["embedded", "jev", "llm"] = Field(default="embedded", description="Who assesses calls and text.")
    escalate: bool = Field(default=False, description="Send only what the embedded judge is unsure of to a remote one.")
    taint: Literal["side_effects", "all"] = Field(
        default="side_effects", description="What asks after a flagged output: unrequested side effects, or every call."
    )
    trusted_paths: tuple[str, ...] = Field(
        default=("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".pi/"),
        description="Files that skip the output check, relative to the project. `**/` is any depth.",
    )
    task: str = Field(default="", description="Pins a task for every conversation.")
    project: str = Field(default="", description="The project's folder, for agents that state none.")
    user_role: Literal["trusted", "untrusted"] = Field(
        default="trusted", description="`untrusted` screens user text as output, and turns off controls and codes."
    )
    pin_symbol: str = Field(default="*", description="Starts a prompt that pins the task. Empty turns that off.")
    restate_pin: bool = Field(default=False, description="Remind the model of the pinned task with each user message.")
    stand_in: StandIn = Field(
        default="auto", description="What replaces a withheld call. The header `x-sentinel-stand-in` overrides it."
    )
    hold_seconds: Seconds = Field(default=120, description="How long a call waits for an operator.")
    unknown_formats: Literal["refuse", "pass"] = Field(
        default="refuse", description="What becomes of a request that offers tools in a format that is not spoken."
    )
    model_hosts: tuple[str, ...] = Field(
        default=(), description="Globs on further hosts that serve models, and so are never tunnelled unread."
    )
    scrub_provider: bool = Field(default=False, description="Scrub secrets from new outputs before the provider too.")
    log_states: bool = Field(default=False, description="Log exactly what a remote judge was sent.")
    store: str = Field(default="", description="A `postgresql://` URL. The default is SQLite in `SENTINEL_HOME`.")
    retention_days: float = Field(default=90, ge=0, description="Days to keep the log. 0 keeps it for ever.")
    console_port: int = Field(
        default=8089, ge=0, le=65535, description="The console's port on loopback. If it is taken, any free one."
    )
    metrics_address: str = Field(
        default="", pattern=r"^(.+:\d+)?$", description="`HOST:PORT` for `/metrics` and `/healthz`. Empty is off."
    )
    drain_seconds: float = Field(default=30, ge=0, description="How long open streams may finish after SIGTERM.")
    thresholds: Thresholds = Field(default_factory=Thresholds)
    remote: Remote = Field(default_factory=Remote)
    rules: tuple[Rule, ...] = ()

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.escalate and self.judge == "embedded":
            raise ValueError('escalate: needs a remote judge; set judge = "jev" or "llm"')
        if self.judge == "llm" and not (self.remote.url and self.remote.model):
            raise ValueError('remote.url and remote.model: both are needed for judge = "llm"')
        if self.store and not self.store.startswith(("postgresql://", "postgres://")):
            raise ValueError("store: must be a postgresql:// URL, or left out for SQLite")
        return self


def load(folder: Path) -> Settings:
    """The settings of one home folder, with what `run` hands down through the environment."""
    file = folder / "config.toml"
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
        values |= {key: os.environ[name] for key, name in _FROM_ENVIRONMENT.items() if os.environ.get(name)}
        return Settings.model_validate(values)
    except ValidationError as error:
        raise SettingsError(f"{file}: {'; '.join(_causes(error))}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{file}: not UTF-8 text; save it as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise SettingsError(f"{file}: {error}") from None


def _causes(error: ValidationError) -> list[str]:
    causes = []
    for fault in error.errors():
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
        cause = "no such setting" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        causes.append(f"{key}: {cause}" if key else cause)
    return causes
