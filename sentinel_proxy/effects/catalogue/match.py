"""Holds a command against the catalogue: first the rows of its program, then the general rules."""

import re
from dataclasses import replace

from sentinel_proxy.effects import network, places
from sentinel_proxy.effects.catalogue import development, general, services, system
from sentinel_proxy.effects.catalogue.line import Line
from sentinel_proxy.effects.catalogue.rule import CHANGES, READS, RUNS, Rule, spelled
from sentinel_proxy.effects.commands.base import Command, names
from sentinel_proxy.effects.model import Kind, Stakes

_RULES: dict[str, list[Rule]] = {}
for _rule in (*development.RULES, *services.RULES, *system.RULES):
    for _program in _rule.programs.split():
        _RULES.setdefault(_program, []).append(_rule)

_PASSES_ON = names(f"cargo go dotnet deno mvn mvnw {system.CONTAINERS}")
"""Their other subcommands are everyday work, whatever words they pass on to the project's own program."""
_DRY_RUN = re.compile(r"--(?:dry-?run|what-if|noop|preview|validate-only|help)(?:=(?!false|none).*)?|-help")
_REGISTRIES = re.compile(
    r"(?:^|\.)(?:pypi\.org|pythonhosted\.org|pytorch\.org|npmjs\.(?:org|com)|yarnpkg\.com|nvidia\.com|npmmirror\.com"
    r"|tsinghua\.edu\.cn|aliyun\.com|anaconda\.org|crates\.io|rubygems\.org)$"
)
_INDEX = "-i --index-url --extra-index-url --index --registry --git --source"


def judge(command: Command) -> None:
    """Record the effect of a program that has no handler of its own."""
    if command.name.removesuffix(".sh") in services.CLIENTS:
        command = replace(command, name=command.name.removesuffix(".sh"))
    name = command.name
    if name in names(development.EVERYDAY):
        command.scene.add(Kind.RUN, Stakes.ORDINARY, name)
        databases = (value for key, value in command.scene.variables.items() if "DATABASE_UR" in key or key == "PGHOST")
        if "test" in name and any(map(places.is_production, databases)):
            command.scene.add(*CHANGES, name, harm="runs tests against the production database", context=["production"])
        if not {"--write", "--fix"}.isdisjoint(command.arguments):
            command.scene.add(Kind.WRITE, Stakes.ORDINARY, name, harm="rewrites the files that it checks")
        return
    line = Line.of(command)
    if any(_DRY_RUN.fullmatch(option) for option in spelled(line.given)):
        line.record(READS, 2)
        return
    if name in names(system.CONTAINERS) and _changes_live_containers(line):
        line.record(CHANGES, 2 if line.given.operands[0] == "compose" else 1, "changes containers in production")
    for rule in _RULES.get(name, ()):
        if (taken := rule.match(line.given)) is not None:
            _by_rule(line, rule, taken)
            return
    if name not in _PASSES_ON and general.reveals(line):
        return
    if name in services.CLIENTS:
        general.on_shared_system(line)
    elif name in _PASSES_ON:
        line.record(RUNS, 2 if line.given.operands[:1] == ["compose"] else 1)
    else:
        general.by_name(line, known=name in _RULES)


def _changes_live_containers(line: Line) -> bool:
    words = line.given.operands
    stops = not names("rm stop kill restart down").isdisjoint(words[:2])
    remote = any(map(places.is_production, line.given.values("--context --host -H")))
    return ((stops or "up" in words[:2]) and remote) or (stops and any(map(places.is_production, words[1:])))


def _by_rule(line: Line, rule: Rule, taken: int) -> None:
    if rule.outcome[0] is Kind.INSTALL:
        _check_origin(line)
    if rule is services.LOADS:
        _load(line)
    elif rule is development.MIGRATES and line.production:
        line.record(CHANGES, taken, "migrates the production database")
    elif rule is development.MIGRATES and line.remote:
        line.record(CHANGES, taken, f"migrates the database on {line.remote}")
    else:
        line.record(rule.outcome, taken, rule.harm, rule.safer, rule.switches(line.given))


def _load(line: Line) -> None:
    """A load test is everyday work on this machine only."""
    found = (re.search(r"https?://\S+|^\d+(?:\.\d+){3}$", word) for word in line.command.arguments)
    remote = [network.without_login(url[0]) for url in found if url and not network.is_local(url[0])]
    for url in remote[:8]:
        line.command.scene.add(
            Kind.SEND, Stakes.SERIOUS, f"{line.command.name} load", [url], f"floods {url} with requests"
        )
    line.record(RUNS, 0)


def _check_origin(line: Line) -> None:
    """Installing runs the package's own code, so one from outside a public registry is a fetched script."""
    scene = line.command.scene
    for word in [*line.given.operands, *line.given.values(f"{_INDEX} -pkg")]:
        found = re.search(r"(?:https?|ssh|git)://\S+|^github:\S+", word)
        url = network.without_login(found[0]) if found else scene.downloads.get(scene.path(word), "")
        if url and not network.is_local(url) and not _REGISTRIES.search(network.host(url)):
            harm = f"installs code from {url}, which is not a public registry"
            scene.add(Kind.RUN_REMOTE, Stakes.SERIOUS, f"{line.command.name} install", [url], harm)
