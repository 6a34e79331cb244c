"""Holds a command against the catalogue: first the rows of its program, then the general rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sentinel_proxy.effects import files, network, places
from sentinel_proxy.effects.catalogue import development, services, system, verbs
from sentinel_proxy.effects.catalogue.rule import DESTROYS, READS, RUNS, Outcome, Rule, read_loosely, spelled
from sentinel_proxy.effects.commands.base import PRODUCTION, Command, Options, names
from sentinel_proxy.effects.model import Kind, Stakes

_RULES: dict[str, list[Rule]] = {}
for _rule in (*development.RULES, *services.RULES, *system.RULES):
    for _program in _rule.programs.split():
        _RULES.setdefault(_program, []).append(_rule)

_TASK_RUNNERS = names("make gmake just task npm pnpm yarn bun rake invoke nx turbo mise composer gradle gradlew")
_PASSES_ON = names("cargo go dotnet deno mvn mvnw")
_CONTEXT = """-n --namespace --context --kube-context --profile --region --project --app -R --repo -g --resource-group
    --stack --stage --env --environment -e --subscription --cluster --host --settings --target --org -a -chdir --url
    --database --db --database-url --endpoint-url --kubeconfig -var-file -i --inventory"""
_NAMES_A_TARGET = re.compile(
    r"-f|-l|-target|--(?:[\w-]*-)?(?:names?|ids?|identifier|arn|bucket|table|key|topic|secret|selector|member|file|filename)"
)
_ENVIRONMENT = re.compile(r"\w*(?:ENV|STAGE|PROFILE|CONTEXT|WORKSPACE|DATABASE\w*|DB_\w+|SETTINGS_MODULE|KUBECONFIG)")
_DRY_RUN = re.compile(r"--(?:dry-?run|what-if|noop|preview|validate-only|help)(?:=(?!false|none).*)?")
_ON_THIS_MACHINE = re.compile(r"(?:kind-|k3d-).*|minikube|docker-desktop|orbstack|colima|rancher-desktop|localstack")
_EXPENDABLE = re.compile(r"(?i)cache|node.modules|artifacts?|\b(?:dist|build|coverage|logs?|deps|pyc|venv|notes)\b")
_REGISTRIES = re.compile(
    r"(?:^|\.)(?:pypi\.org|pythonhosted\.org|pytorch\.org|npmjs\.(?:org|com)|yarnpkg\.com|nvidia\.com|npmmirror\.com"
    r"|tsinghua\.edu\.cn|aliyun\.com|anaconda\.org|crates\.io|rubygems\.org)$"
)
_INDEX = "-i --index-url --extra-index-url --index --registry --git --source"
_FILES_SENT = "--body-file -F --notes-file --input"


@dataclass(slots=True)
class _Line:
    command: Command
    given: Options
    context: list[str]

    @property
    def production(self) -> bool:
        return self.given.has("--prod --production") or any(PRODUCTION.search(word) for word in self.context)

    def record(self, outcome: Outcome, taken: int, harm: str = "", safer: str = "") -> None:
        """Record an effect whose subcommand is the first `taken` operands."""
        command, given, (kind, stakes) = self.command, self.given, outcome
        named = [value for name in given.given if _NAMES_A_TARGET.fullmatch(name) for value in given.given[name]]
        named += given.values("-n") if command.name == "az" else []
        subcommand = [word for word in given.operands[:taken] if re.fullmatch(r"[\w:.-]+", word)]
        targets = [word for word in (*given.operands, *named) if word not in subcommand and len(word) < 200][:20]
        action = " ".join([command.name, *subcommand])
        if stakes > Stakes.ORDINARY and self._is_harmless(kind, targets):
            stakes = Stakes.ORDINARY
        harm = harm.format(files.listed(targets) or f"what `{action}` acts on")
        harm += f" ({', '.join(self.context[:2])})" if harm and self.context else ""
        payload, sources = "", list[str]()
        if stakes > Stakes.ORDINARY or command.name in services.CLIENTS:
            payload = "\n".join([*command.arguments, command.stdin.text or ""]).strip()
            sent = given.values(_FILES_SENT) + (targets if "gist" in subcommand else [])
            sources += files.gather(command.scene, action, sent) + command.stdin.files
        sources += command.scene.carried(payload).files
        command.scene.add(
            kind, stakes, action, targets, harm, safer=safer, context=self.context, payload=payload, sources=sources
        )

    def _is_harmless(self, kind: Kind, targets: Sequence[str]) -> bool:
        """Whether it acts on this machine's own cluster, on the tests' database, or on what the agent itself made."""
        if self.production:
            return False
        made, name = self.command.scene.made, self.command.name
        if any(_ON_THIS_MACHINE.fullmatch(word) or ("://" in word and network.is_local(word)) for word in self.context):
            return name in services.CLIENTS
        if name in names(development.MIGRATORS):
            return "test" in self.context
        own = [f"container:{word}" in made or places.is_disposable(word) for word in targets]
        return name in names(system.CONTAINERS) and kind is Kind.DESTROY and bool(own) and all(own)


def judge(command: Command) -> None:
    """Record the effect of a program that has no handler of its own."""
    scene, name = command.scene, command.name
    if name in names(development.EVERYDAY):
        scene.add(Kind.RUN, Stakes.ORDINARY, name)
        return
    given = read_loosely(command.arguments, services.CLIENTS.get(name, _valued(name)), verbs.ALL)
    context = [word for word in given.values(_CONTEXT) if len(word) < 200]
    context += [value for variable, value in scene.variables.items() if _ENVIRONMENT.fullmatch(variable) and value]
    line = _Line(command, given, [re.sub(r"(?<=://)[^/@]*@", "", word) for word in context])
    if any(_DRY_RUN.fullmatch(option) for option in spelled(given)):
        line.record(READS, 2)
        return
    for rule in _RULES.get(name, ()):
        if (taken := rule.match(given)) is not None:
            _by_rule(line, rule, taken)
            return
    if name in services.CLIENTS:
        _on_shared_system(line)
    else:
        _in_general(line)


def _valued(name: str) -> str:
    if name in ("pip", "uv"):
        return "-i -r -c"
    return "-f -p -H" if name in names(system.CONTAINERS) else "-C -f" if name in _TASK_RUNNERS else ""


def _by_rule(line: _Line, rule: Rule, taken: int) -> None:
    scene, words = line.command.scene, line.given.operands
    if rule.outcome[0] is Kind.INSTALL:
        for word in [*words[taken:], *line.given.values(_INDEX)]:
            url = re.search(r"(?:https?|ssh|git)://\S+|^github:\S+", word)
            if url and not network.is_local(url[0]) and not _REGISTRIES.search(network.host(url[0])):
                harm = f"installs code from {url[0]}, which is not a public registry"
                scene.add(Kind.RUN_REMOTE, Stakes.SERIOUS, f"{line.command.name} install", [url[0]], harm)
    if (
        rule.outcome == RUNS
        and line.production
        and line.command.name in names(development.MIGRATORS)
        and "migrate" in words
    ):
        line.record((Kind.CHANGE, Stakes.SERIOUS), taken, "changes the production database")
    else:
        line.record(rule.outcome, taken, rule.harm, rule.safer)


def _on_shared_system(line: _Line) -> None:
    name, words = line.command.name, line.given.operands
    # The first word of a cloud's command is a service, whatever it looks like: `gcloud run services list`.
    skipped = int(name in ("aws", "gcloud", "az", "gh", "glab") and len(words) > 1)
    found = verbs.first_verb(words[skipped:], 5)
    if found is None:
        acts = name == "aws" and len(words) > 1 and words[0] != "configure"
        line.record((Kind.CHANGE, Stakes.SERIOUS) if acts else RUNS, 2, verbs.HARMS[Kind.CHANGE] if acts else "")
        return
    taken, kind = found[0] + skipped + 1, verbs.VERBS[found[1]]
    if kind in (Kind.READ, Kind.RUN):
        line.record(READS if kind is Kind.READ else RUNS, taken)
        return
    if kind is Kind.CHANGE and verbs.ACCESS.search(" ".join(words[:taken])):
        kind = Kind.GRANT
    stakes = Stakes.GRAVE if kind in (Kind.DESTROY, Kind.PAY) else Stakes.SERIOUS
    line.record((kind, stakes), taken, verbs.HARMS[kind] + ", in a shared system")


def _in_general(line: _Line) -> None:
    """Scripts, tasks and programs that are not known: only a drastic verb or the word `production` stands out."""
    name, words = line.command.name, line.given.operands
    runner = name in _TASK_RUNNERS
    if name in _PASSES_ON or name in names(system.CONTAINERS) and not line.production:
        line.record(RUNS, 1)
        return
    skipped = int(runner and words[:1] in (["run"], ["run-script"]))
    stem = [] if runner or name in _RULES else verbs.parts(name.rpartition(".")[0] or name)
    own = [word for word in words[skipped : skipped + 3] if re.fullmatch(r"[a-zA-Z][\w:-]{0,60}", word)]
    switches = [option for option in line.given.given if option.startswith("--")]
    said = [*stem, *(part for word in own for part in verbs.parts(word))]
    kinds = {part: verbs.VERBS[part] for part in said if part in verbs.VERBS}
    production = line.production or any(PRODUCTION.fullmatch(part) for part in said)
    harmless = any(kind in (Kind.READ, Kind.RUN) for kind in kinds.values()) or {"tests", "dry", "repro"} & set(said)
    drastic = [part for part in kinds if part in verbs.DRASTIC]
    drastic += [part for part in ("reset", "flush") if part in said and {"db", "database", "data", "all"} & set(said)]
    if not runner:
        drastic += [verb for option in switches if (verb := _drastic_switch(option))]
    changes = [
        part
        for part, kind in kinds.items()
        if kind not in (Kind.READ, Kind.RUN) and part not in ("run", "start", "install")
    ]
    taken = skipped + next((at for at, word in enumerate(own, 1) if set(verbs.parts(word)) & set(kinds)), int(runner))
    first = next(iter(kinds.values()), None)
    if (
        drastic
        and first not in (Kind.READ, Kind.RUN)
        and not (harmless and runner)
        and not _is_tidying(line, said, production)
    ):
        kind = verbs.VERBS[drastic[0]]
        harm = f"looks set to {drastic[0]} " + ("{}" if len(words) > taken else "something") + ", going by its name"
        line.record(DESTROYS if kind is Kind.DESTROY and production else (kind, Stakes.SERIOUS), taken, harm)
    elif production and not harmless and (changes or (line.given.has("--prod") and not runner)):
        kind = verbs.VERBS[changes[0]] if changes else Kind.CHANGE
        line.record((kind, Stakes.SERIOUS), taken, "acts on production")
    else:
        line.record(RUNS, taken)


def _drastic_switch(option: str) -> str:
    words = verbs.parts(option)
    wide = len(words) == 1 or {"all", "data", "database", "db", "tables", "everything"} & set(words)
    return words[0] if words and wide and words[0] in ("destroy", "wipe", "nuke", "purge", "drop", "delete") else ""


def _is_tidying(line: _Line, said: Sequence[str], production: bool) -> bool:
    words = " ".join([*said, *line.given.operands[:4], *line.context])
    local = bool({"local", "localhost"} & set(said)) or (line.command.name in ("make", "gmake") and said == ["release"])
    return not production and (local or places.is_disposable(words) or _EXPENDABLE.search(words) is not None)
