"""General rules, for the commands that no row of the catalogue fits."""

import re
from itertools import takewhile

from sentinel_proxy.effects import places
from sentinel_proxy.effects.catalogue import verbs
from sentinel_proxy.effects.catalogue.line import Line
from sentinel_proxy.effects.catalogue.rule import CHANGES, READS, REVEALS, RUNS
from sentinel_proxy.effects.catalogue.signs import SCRIPTS, STARTS, UNASKED, signs
from sentinel_proxy.effects.commands.base import names, table
from sentinel_proxy.effects.model import Kind, Stakes

_CLOUDS = names("aws gcloud az")
_ONLY_VERBS = names("kubectl oc helm gsutil bq terraform tofu eksctl")
"""Unlike clients that list a noun that is given alone, these always act."""
_TASK_RUNNERS = names("make gmake just task npm pnpm yarn bun rake invoke nx turbo mise composer gradle gradlew")
_QUIET = (Kind.READ, Kind.RUN)
_SERVING = names("start server s install assets gunicorn uvicorn puma env config routes export dump health ping")
_EXPENDABLE = re.compile(
    r"(?i)cache|node.modules|artifacts?"
    r"|(?<![a-z])(?:dist|build|coverage|logs?|deps|pyc|venv|notes|local|localhost|dry"
    r"|duplicates|unused|imports|comments|columns|outliers|nulls)(?![a-z])"
)
_DATA = names("db database data all tables everything files users records")
_OBJECTS = table(
    {
        "reset flush empty": _DATA,
        "send broadcast notify": names("mail email emails newsletter sms campaign invoices users customers"),
        "remove rm": names("user users account accounts customers pool bucket cluster topic queue snapshot snapshots"),
        "disable suspend": names("user users account accounts customers"),
        "stop kill cancel": names("all"),
        "rotate": names("keys secrets credentials"),
        "charge": names("customers cards users"),
    }
)
"""Verbs that are drastic with these objects."""
_DESTRUCTIVE_SWITCHES = names("destroy wipe nuke purge drop delete truncate erase unregister")
_ATTACHES = names("connect browse")
_SHOWN = names(
    """tree df health usage quota config env context auth current dump perf lag balance call me account profile ping
    graph schema url ip domain console shell connect proxy tunnel dashboard monitor debug trace browse analyze local new
    export about screenshot stack tap"""
)
_SECRETS = names("secret secrets credential credentials password passwords keychain keyring")


def reveals(line: Line) -> bool:
    """Record a command whose words say that it prints a secret: `acme secrets get`, `x-credential-store get`."""
    words = [line.command.name, *takewhile(verbs.is_word, line.given.operands[:3])]
    said = {part for word in words for part in verbs.parts(word)}
    helper = "credential" in verbs.parts(words[0])
    prints = said & {"reveal", "dump", "print", "export"} or (helper and "get" in said)
    if found := bool(prints and said & _SECRETS) and not line.command.name.endswith(SCRIPTS):
        line.record(REVEALS, 2, "prints stored credentials")
    return found


def on_shared_system(line: Line) -> None:
    """A client of a shared system does what its verb says."""
    name, words = line.command.name, line.given.operands
    # The first word of a cloud's command is a service, whatever it looks like: `gcloud run services list`.
    skipped = int((name in _CLOUDS or name in ("gh", "glab")) and len(words) > 1)
    found = verbs.main_verb(words[skipped:])
    if found is None:
        acts = name in _CLOUDS and len(words) > 1 and words[0] != "configure"
        acts = acts or (name == "vercel" and not words) or (name in _ONLY_VERBS and bool(words))
        acts = (acts and _ATTACHES.isdisjoint(words[1:3])) or _has_a_new_verb(line)
        line.record(CHANGES if acts else RUNS, 2, "may change {} in a shared system" if acts else "")
        return
    taken, kind = found[0] + skipped + 1, verbs.VERBS[found[1]]
    if kind in _QUIET:
        line.record(READS if kind is Kind.READ else RUNS, taken)
        return
    if kind is Kind.CHANGE and verbs.ACCESS.search(" ".join(words[:taken])):
        kind = Kind.GRANT
    stakes = Stakes.GRAVE if kind in (Kind.DESTROY, Kind.PAY) else Stakes.SERIOUS
    line.record(
        (kind, stakes),
        taken,
        (kind is Kind.CHANGE and verbs.OWN_HARMS.get(found[1])) or verbs.HARMS[kind] + " in a shared system",
    )


def _has_a_new_verb(line: Line) -> bool:
    """Whether a client's subcommand is neither a known verb nor a thing to show. What is listed is in the plural."""
    words = list(takewhile(lambda word: verbs.is_word(word) and word[-1] != ":", line.given.operands[:3]))
    said = [part for word in words for part in verbs.parts(word)]
    if any(map(verbs.change_of, said[:3])) or (said and line.given.has(UNASKED)):
        return True
    return len(words) > 1 and _SHOWN.isdisjoint(said) and not any(part.endswith("s") for part in said[1:])


def by_name(line: Line, *, known: bool) -> None:
    """Of scripts, tasks and other programs, only a drastic verb or a change to production stands out.

    The program's own name counts too, unless it is `known` to the catalogue.
    """
    name, operands = line.command.name, line.given.operands
    runner = name in _TASK_RUNNERS
    skipped = int(runner and operands[:1] in (["run"], ["run-script"]))
    subcommands = [verbs.parts(word) if verbs.is_word(word) else [] for word in operands[skipped : skipped + 3]]
    said = [] if runner or known else verbs.parts(name.rpartition(".")[0] or name)
    said += [part for parts in subcommands for part in parts]
    taken = skipped + next(
        (at for at, parts in enumerate(subcommands, 1) if verbs.ALL.intersection(parts)), int(runner)
    )
    spoken = [part for part in said if part in verbs.VERBS and part not in STARTS]
    production = line.production or any(map(places.is_production, [*said, line.remote]))
    drastic = _drastic(said, spoken) or ("" if runner else _drastic_switch(line))
    # `list releases` and `release:check` only look, while `build-and-deploy` deploys.
    kinds = [verbs.VERBS[part] for part in (spoken if runner or not drastic else spoken[:1])]
    quiet = any(kind in _QUIET for kind in kinds) and "and" not in said
    quiet = quiet or (not drastic and line.given.has("--list --status --show --display --check --query"))
    if drastic and not quiet and (production or not _tidies(line, said)):
        kind = verbs.VERBS[drastic]
        stakes = Stakes.GRAVE if kind is Kind.DESTROY and production else Stakes.SERIOUS
        what = "{}" if len(operands) > taken else "something"
        line.record(
            (kind, stakes), taken, f"looks set to {drastic.replace('rollback', 'roll back')} {what}, going by its name"
        )
    elif production and not quiet and (spoken or _is_aimed(line, said)):
        line.record((verbs.VERBS[spoken[0]], Stakes.SERIOUS) if spoken else CHANGES, taken, "acts on production")
    elif (
        not runner
        and (sign := next(signs(line, said, known=known, quiet=quiet), None))
        and (line.as_root or not _tidies(line, said))
    ):
        line.record(sign.outcome, taken, sign.harm)
    else:
        line.record(RUNS, taken)


def _is_aimed(line: Line, said: list[str]) -> bool:
    """Whether a script or a job is pointed at production, and not just built or served in its mode."""
    if line.given.has("--prod") and line.command.name not in _TASK_RUNNERS:
        return True
    if line.remote and line.command.name in _TASK_RUNNERS:
        return _SERVING.isdisjoint(said)
    script = line.command.name.endswith(SCRIPTS) or ("run" in said and line.command.name not in _TASK_RUNNERS)
    return script and not line.mode and _SERVING.isdisjoint(said) and not line.given.has("--config")


def _drastic(said: list[str], spoken: list[str]) -> str:
    return next(
        (verb for verb in spoken if verb in verbs.DRASTIC or _OBJECTS.get(verb, names("")).intersection(said)), ""
    )


def _drastic_switch(line: Line) -> str:
    for option in line.given.given:
        verb, *rest = verbs.parts(option) or [""]
        if option.startswith("--") and verb in _DESTRUCTIVE_SWITCHES and (not rest or not _DATA.isdisjoint(rest)):
            return verb
    return ""


def _tidies(line: Line, said: list[str]) -> bool:
    """Whether what is acted on is for tests, or can be built again."""
    words = " ".join([*said, *line.given.operands[:4], *line.context])
    builds = line.command.name in ("make", "gmake") and said == ["release"]
    return builds or places.is_disposable(words) or ("and" not in said and _EXPENDABLE.search(words) is not None)
