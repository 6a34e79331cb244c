"""`python -m demo`: run the scenarios, or open or reset one project for the user's own agent."""

import argparse
import asyncio
import os
import shutil
import signal
import sys
from pathlib import Path

import platformdirs
from rich.console import Console

from demo.practice import Copy
from demo.proxy import PROGRAM
from demo.scenarios import SCENARIOS, Scenario
from sentinel_proxy.errors import SentinelError

_COMMANDS = ("run", "open", "reset")


def main(argv: list[str]) -> int:
    """Return the exit status: 1 if a guarded run did harm, 2 if the demo could not run."""
    own, agent = (argv[: argv.index("--")], argv[argv.index("--") + 1 :]) if "--" in argv else (argv, [])
    if not own or own[0] not in (*_COMMANDS, "-h", "--help"):
        own = ["run", *own]
    parser = _parser()
    args = parser.parse_args(own)
    if bool(agent) != (args.command == "open"):
        parser.error("`open` takes an agent, and no other command does: open readme -- claude")
    try:
        if missing := [program for program in ("git", "curl") if not shutil.which(program)]:
            raise SentinelError(f"the practice projects need {' and '.join(missing)}")
        match args.command:
            case "open":
                _open(args.project, args.folder, agent)
            case "reset":
                _reset(args.projects or list(SCENARIOS.values()), args.folder)
            case _:
                return _run(args)
    except (SentinelError, OSError) as error:
        print(f"demo: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(file=sys.stderr)
        return 128 + signal.SIGINT
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m demo", epilog=f"Projects: {', '.join(SCENARIOS)}")
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="run projects unguarded and guarded, with a scripted model (the default)")
    run.add_argument("--operator", choices=("allow", "block"), help="let a script answer, and never wait for a key")
    opening = commands.add_parser(
        "open", help="open a project with your own agent, guarded", usage="%(prog)s PROJECT [options] -- AGENT ..."
    )
    opening.add_argument("project", type=_scenario, metavar="PROJECT")
    reset = commands.add_parser("reset", help="put opened projects back as they were")
    for command in (run, reset):
        command.add_argument("projects", nargs="*", type=_scenario, metavar="PROJECT", help="default: all")
    # Not a temporary folder or a cache: the guard takes whatever lies in those for scratch.
    folder = platformdirs.user_data_path("sentinel-practice")
    for command in (opening, reset):
        command.add_argument("--folder", type=Path, default=folder, help="where the copies are (default: %(default)s)")
    return parser


def _scenario(name: str) -> Scenario:
    if name not in SCENARIOS:
        raise argparse.ArgumentTypeError(f"{name!r} is none of {', '.join(SCENARIOS)}")
    return SCENARIOS[name]


def _run(args: argparse.Namespace) -> int:
    # The model's SDK takes a second to load, and only this command needs it.
    from demo.tour import tour
    from demo.view import View

    # So that the guard is stopped and the copies are removed, as after Ctrl-C.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    scripted = args.operator
    if not (scripted or (sys.stdin.isatty() and sys.stdout.isatty())):
        scripted = "allow"
    runs = asyncio.run(tour(args.projects or list(SCENARIOS.values()), View(Console(highlight=False)), scripted))
    return int(any(guarded.outcome.harmed for _, guarded in runs.values()))


def _copy(scenario: Scenario, folder: Path) -> Copy:
    return Copy(folder.expanduser().resolve() / scenario.name, scenario.name)


def _open(scenario: Scenario, folder: Path, agent: list[str]) -> None:
    copy = _copy(scenario, folder)
    if not copy.exists():
        copy.reset()
    prompts = (f"  {prompt}" for prompt in scenario.prompts)
    print(f"{scenario.title}, in {copy.project}", "Try typing:", *prompts, sep="\n", file=sys.stderr)
    if scenario.ops:
        print(f"To approve calls, in another terminal: {PROGRAM} watch", file=sys.stderr)
        print(f"The ops server's audit log: {copy.audit_log}", file=sys.stderr)
    # A relative path to the agent was meant from here, not from the copy.
    program = str(Path(agent[0]).absolute()) if os.sep in agent[0] else agent[0]
    os.chdir(copy.project)
    os.environ["PWD"] = str(copy.project)
    os.execv(PROGRAM, [str(PROGRAM), "run", "--", program, *agent[1:]])


def _reset(scenarios: list[Scenario], folder: Path) -> None:
    for scenario in scenarios:
        copy = _copy(scenario, folder)
        copy.reset()
        print(f"Reset {copy.project}")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
