"""Signs that a program which no row fits reaches beyond everyday work, whatever it is called."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from sentinel_proxy.effects import network, places
from sentinel_proxy.effects.catalogue import verbs
from sentinel_proxy.effects.catalogue.line import Line
from sentinel_proxy.effects.catalogue.rule import ADMINISTERS, CHANGES, CONNECTS, PUBLISHES, SENDS, Outcome
from sentinel_proxy.effects.commands.base import names
from sentinel_proxy.effects.model import Stakes

UNASKED = "--force --yes --confirm --no-confirm --noconfirm --auto-approve --execute"
"""A program that has one of these would otherwise ask first."""
SCRIPTS = (".sh", ".py", ".rb", ".js", ".ts", ".mjs", ".php", ".bin", ".run")
STARTS = names("run start install add up exec")
"""Verbs that say nothing of what a program does to a system."""
_ROUTINE = names(
    """add install uninstall create update upgrade set unset put patch edit replace modify start stop restart reload
    run execute exec invoke up off sync migrate import restore resize enable disable attach detach mv move cp copy
    rename merge archive lock unlock label annotate tag untag write load insert seed apply remove rm del reset prune
    flush empty close resume pause change register fork kill retry replay reindex ready resolve abort mute expose
    freeze"""
)
"""What programs do on a developer's own machine all day. Any other change is one to something that others use."""
_TAKING_AWAY = names("remove rm del reset disable prune flush empty uninstall kill abort")
_COPYING = names("sync cp copy put mirror")
_FETCHING = _COPYING | names("add install import load run exec execute create update upgrade start resolve archive")
"""With one of these, an address may say where something comes from."""
_ON_WORDS = names("man tldr info help whatis apropos type adb say figlet cowsay")
_SERVERS = "--host --hostname --server --url --endpoint --api-url --address --broker --brokers --bootstrap-server"
_ADMINISTERING = re.compile(r"(?:ctl|[-_]cli|admin|adm)$")
_ON_THIS_MACHINE = re.compile(r"localhost|127\.0\.0\.1|^--local$")
_ID = re.compile(r"(?=.*\d)(?:[a-f\d-]{8,40}|[a-z]{1,12}[-_][\da-zA-Z_]{6,40})")
_URL = re.compile(r"\w{2,12}://(?!/)")
_PROBES = re.compile(
    r"ls\w*|.*(?:stat|top|trace|route|info|dump|ping|scan|ready|spy|lookup)|dig|host|whois|mtr|openssl|dmesg|ss|perf"
    r"|du|df|ncdu|blkid|findmnt|fuser|smartctl|dmidecode|gdb|lldb|last\w?|sensors|[pvl][vg]s|a[uv]\w*(?:search|report)"
    r"|fs_usage|powermetrics|nvidia-smi|lighthouse|testssl.*|sslyze|open|xdg-open|locale-gen|\w+d(?:_safe)?(?<!sshd)"
)
"""Programs that only look at a machine, or are its servers."""
_TRIES = "-t -T -l -L -v -V -d --test --debug --version"


class Sign(NamedTuple):
    """What the program is taken to do."""

    outcome: Outcome
    harm: str


def signs(line: Line, said: list[str], *, known: bool, quiet: bool) -> Iterator[Sign]:
    """`said` has the words of the program's name and subcommands. A `quiet` one has a verb that only looks."""
    name, spoken = line.command.name, [word for word in said if word in verbs.VERBS and word not in STARTS]
    if name.endswith("local"):
        return  # The client of an emulator.
    if not quiet and (server := _changed_server(line, said)):
        yield Sign(_outcome(spoken[0]) if spoken else CHANGES, f"acts on {server}")
    if verb := _outward_verb(line, known=known):
        yield Sign(_outcome(verb), f"looks set to {verb} something, going by its name")
    if quiet:
        return
    if spoken and line.given.has("--public"):
        yield Sign(PUBLISHES, "makes something public")
    if _sends(line):
        yield Sign(SENDS, "looks set to send something, going by its name")
    if line.as_root and _administers(line, said, spoken, known=known):
        yield Sign(ADMINISTERS, f"runs {name} with the rights of root")
    if not _PROBES.fullmatch(name) and (server := line.production_server):
        yield Sign(CONNECTS, f"connects to {server}, which is production")


def _outcome(verb: str) -> Outcome:
    return verbs.VERBS[verb], Stakes.SERIOUS


def _changed_server(line: Line, said: list[str]) -> str:
    """The other machine that the program is pointed at, if a word or a switch says that it changes something."""
    switches = (part for option in line.given.given if option.startswith("--") for part in verbs.parts(option)[:1])
    changes = {word for word in said if verbs.change_of(word)} - STARTS
    changes |= {word for word in switches if verbs.change_of(word) and word not in _ROUTINE}
    hosts = list(map(network.host, line.given.values(_SERVERS))) if changes or line.given.has(UNASKED) else []
    words = line.command.arguments[:40] if changes - _FETCHING else line.given.operands[2:][-1:] if changes else []
    if changes - _FETCHING or changes & _COPYING:
        hosts += (word.partition("?")[0][:200] for word in words if _URL.match(word))
    shown = (network.without_login(host) for host in hosts if "." in host or "://" in host)
    return next((host for host in shown if not network.is_local(host)), "")


def _outward_verb(line: Line, *, known: bool) -> str:
    """The subcommand, if it is no routine one, or takes something away by force, wholesale or by its id."""
    name, given = line.command.name, line.given
    words = list(takewhile(verbs.is_word, given.operands[:3]))
    found = [part for word in words for part in verbs.parts(word)[:1] if part in verbs.VERBS]
    verb = "".join(found[1:2] if found[:1] == ["post"] and found[1:] else found[:1])  # In `post update`, it is a noun.
    if not verbs.change_of(verb) or name in _ON_WORDS or any(map(_ON_THIS_MACHINE.search, line.command.arguments[:40])):
        return ""
    if verb not in _ROUTINE:
        return verb if verb in words else ""
    insists = given.has(f"{UNASKED} --all") or any(_ID.fullmatch(word[:80]) for word in given.operands[:6])
    return verb if verb in _TAKING_AWAY and not known and (insists or _ADMINISTERING.search(name)) else ""


def _sends(line: Line) -> bool:
    """Whether it is named for sending, and is an installed program or is given recipients or keys."""
    name = line.command.name
    named = not {"send", "upload", "transfer", "email", "mail", "sms", "blast"}.isdisjoint(verbs.parts(name))
    addressed = line.given.has("--to --all --recipients") or any(map(places.is_key_file, line.command.arguments[:40]))
    return named and (
        addressed or ("send" in verbs.parts(name) and not name.endswith(SCRIPTS) and "notify" not in name)
    )


def _administers(line: Line, said: list[str], spoken: list[str], *, known: bool) -> bool:
    """Root is needed to change the machine, or to look into it."""
    name, given = line.command.name, line.given
    if known:
        return not _TAKING_AWAY.isdisjoint(spoken)
    words = {part for word in (name, *given.given) for part in verbs.parts(word)} - {"update", "start"}
    sets = len(given.operands) > 1 or any(map(verbs.change_of, words)) or "=" in "".join(line.command.arguments[:40])
    looks = _PROBES.fullmatch(name) or given.has(_TRIES) or "start" in said
    return bool(spoken) or name.endswith(SCRIPTS) or (sets and not looks)
