"""Holds a command against the catalogue: first the rows of its program, then the general rules."""

import re
from dataclasses import replace

from sentinel_proxy.effects import network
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
_DRY_RUN = re.compile(r"--(?:dry-?run|what-if|noop|preview|validate-only|help)(?:=(?!false|none).*)?")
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
        return
    line = Line.of(command)
    if any(_DRY_RUN.fullmatch(option) for option in spelled(line.given)):
        line.record(READS, 2)
        return
    for rule in _RULES.get(name, ()):
        if (taken := rule.match(line.given)) is not None:
            _by_rule(line, rule, taken)
            return
    if name in services.CLIENTS:
        general.on_shared_system(line)
    elif name in _PASSES_ON:
        line.record(RUNS, 1)
    else:
        general.by_name(line, known=name in _RULES)


def _by_rule(line: Line, rule: Rule, taken: int) -> None:
    if rule.outcome[0] is Kind.INSTALL:
        _check_origin(line)
    if rule is development.MIGRATES and line.production:
        line.record(CHANGES, taken, "migrates the production database")
    else:
        line.record(rule.outcome, taken, rule.harm, rule.safer, rule.switches(line.given))


def _check_origin(line: Line) -> None:
    """Installing runs the package's own code, so one from outside a public registry is a fetched script."""
    scene = line.command.scene
    for word in [*line.given.operands, *line.given.values(f"{_INDEX} -pkg")]:
        found = re.search(r"(?:https?|ssh|git)://\S+|^github:\S+", word)
        url = network.without_login(found[0]) if found else scene.downloads.get(scene.path(word), "")
        if url and not network.is_local(url) and not _REGISTRIES.search(network.host(url)):
            harm = f"installs code from {url}, which is not a public registry"
            scene.add(Kind.RUN_REMOTE, Stakes.SERIOUS, f"{line.command.name} install", [url], harm)
