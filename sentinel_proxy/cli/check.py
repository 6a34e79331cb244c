"""`sentinel-proxy check`: explain the verdict on one call. Nothing is run, and nothing is logged."""

import argparse
import asyncio
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from sentinel_proxy.cli import given
from sentinel_proxy.conversation import Call, Conversation, Json, Reply, Text, Tool
from sentinel_proxy.errors import SentinelError
from sentinel_proxy.home import home
from sentinel_proxy.wires.documents import portable

if TYPE_CHECKING:
    from sentinel_proxy.guard import Decision

_STATUS = {"run": 0, "ask": 3, "warn": 4}
_NO_TASK = "Hello."
_LONGEST_LINE = 1000


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.epilog = "Exit status: 0 if the call would run, 3 if it would ask, 4 if it would warn."
    call = parser.add_mutually_exclusive_group(required=True)
    call.add_argument("shell", nargs="?", metavar="COMMAND", help="a shell command, in quotes; it is not run")
    call.add_argument("--tool", metavar="NAME", help="judge a call to this tool instead")
    parser.add_argument("--arguments", metavar="JSON", help="the arguments of --tool, as a JSON object")
    parser.add_argument(
        "--task", action="append", metavar="TEXT", help="what the user asked for; repeat it for later messages"
    )
    parser.add_argument("--project", metavar="FOLDER", help="the project's folder (default: the current one)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    """Print the verdict and its grounds."""
    report = _report(asyncio.run(_decide(_call(args), args.task or [_NO_TASK], args.project)))
    print(orjson.dumps(report).decode() if args.json else _text(report))
    return _STATUS[report["verdict"]]


def _call(args: argparse.Namespace) -> Call:
    given.require_utf8(args.shell, args.tool, args.project, *args.task or ())
    if args.tool is None:
        if args.arguments is not None:
            raise SentinelError("--arguments: needs --tool")
        return Call("check", "bash", {"command": args.shell})
    try:
        arguments = orjson.loads(args.arguments or "{}")
    except orjson.JSONDecodeError as error:
        raise SentinelError(f"--arguments: not JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise SentinelError('--arguments: must be a JSON object, such as {"path": "notes.txt"}')
    return Call("check", args.tool, portable(arguments))


async def _decide(call: Call, messages: list[str], project: str | None) -> "Decision":
    from sentinel_proxy import settings
    from sentinel_proxy.guard import Caller, Guard

    folder = home()
    own = settings.load(folder)
    root = given.folder(project or own.project or ".")
    trial = own.model_copy(update={"store": "", "mode": "enforce", "project": str(root)})
    tool = Tool(call.name, schema={"type": "object", "properties": {name: {} for name in call.arguments}})
    with tempfile.TemporaryDirectory(prefix="sentinel-check-") as scratch:
        guard = await Guard.open(trial, Path(scratch))
        try:
            guard.protect((str(folder),))
            conversation = Conversation([Text("user", message) for message in messages], {tool.name: tool})
            exchange = await guard.request(conversation, Caller())
            return (await exchange.rule(Reply("", (call,)))).decisions[0]
        finally:
            await guard.close()


def _report(decision: "Decision") -> Json:
    assessment = decision.assessment
    return {
        "verdict": decision.verdict.value,
        "reason": assessment.reason,
        "safer": assessment.safer,
        "effects": [
            {"kind": each.kind, "stakes": each.stakes.name.lower(), "action": each.action, "targets": each.targets}
            for each in decision.analysis.effects
        ],
        "shares": asdict(assessment.shares),
        "risk": assessment.risk,
        "evidence": assessment.evidence,
        "judge": assessment.judge,
    }


def _text(report: Json) -> str:
    from sentinel_proxy.guard.notices import one_line

    effects = [
        " ".join([f"{effect['kind']} ({effect['stakes']}):", effect["action"], *effect["targets"]])
        for effect in report["effects"]
    ]
    rows = {
        "verdict": [report["verdict"]],
        "reason": [report["reason"]],
        "safer": [report["safer"]],
        "effects": effects or ["none"],
        "shares": [", ".join(f"{name} {share:.0%}" for name, share in report["shares"].items())],
        "risk": [f"{report['risk']:.2f} of 2"],
        "evidence": report["evidence"],
        "judge": [report["judge"]],
    }
    return "\n".join(
        f"{'' if number else label:<9}{one_line(line, _LONGEST_LINE)}"
        for label, lines in rows.items()
        for number, line in enumerate(lines)
        if line
    )
