"""A command line of a catalogued program, and how an outcome for it becomes an effect."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sentinel_proxy.effects import files, network, places
from sentinel_proxy.effects.catalogue import development, services, system, verbs
from sentinel_proxy.effects.catalogue.rule import Outcome, read_loosely
from sentinel_proxy.effects.commands.base import Command, Options, names
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import ENVIRONMENT_VARIABLE, Stream

_VALUED = {"pip": "-i -r -c", "uv": "-i -r -c", "make": "-C -f", "just": "-f"} | services.CLIENTS
_CONTEXT = """-n --namespace --context --kube-context --profile --region --project --app -R --repo -g --resource-group
    --stack --stage --env --environment -e --subscription --cluster --host --settings --target --org -a -chdir --url
    --database --db --database-url --endpoint-url --kubeconfig -var-file -i --inventory --config --db-url
    --target-org --connection --dsn --server --hostname --account --tenant"""
_NAMES_A_TARGET = re.compile(
    r"-f|-l|-target|--(?!final)(?:[\w-]{1,40}-)?(?:names?|ids?|identifier|arn|bucket|table|key|topic|secret|selector|member|file|username|queue-url)"
)
_ON_THIS_MACHINE = re.compile(r"(?:kind-|k3d-).*|minikube|docker-desktop|orbstack|colima|rancher-desktop|localstack")
_RESOURCE = re.compile(
    r"(?:deploy|deployment|statefulset|daemonset|node|job|cronjob|pod|service|secret|configmap|namespace|cluster|image)s?"
    r"|svc|cm|ns|sts|ds|pvc|hpa|env|ingress|kustomization"
)
"""Kinds of resource, which come between a verb and the name of its target."""
_SETTING = re.compile(r"[\w.-]{1,80}=(?!=)")
_DATABASE = re.compile(r"(?:postgres\w{0,2}|mysql|mariadb|sqlserver|mongodb)(?:\+\w{1,20})?://\S+")
_ADDRESS = re.compile(
    r"[\w:+]{1,30}://|[\w.-]+@[\w-]+\.|[\w-]+(?:\.[\w-]+)+:\d|(?:[\w-]+\.)+(?:com|net|org|io|internal)$"
)
_SERVER = re.compile(
    r"[a-z+]{2,30}://|(?:[\w-]+\.){2,}[a-z]{2,12}(?::\d+)?$(?<!json)(?<!ml)(?<![jt]s)|\$\w*(?:URL|URI|HOST|DSN)$"
)
_INPUT = re.compile(r"(?:env|environment|stage)=(\w+)")
_STAGE = re.compile(r"(?<![a-z])(?:prod|production|prd|staging)(?![a-z])")
_FILES_SENT = "--body-file -F --notes-file --input"


@dataclass(slots=True)
class Line:
    """The arguments of a command, and the namespace, profile or environment that they and the variables name."""

    command: Command
    given: Options
    context: list[str]
    mode: bool
    """Production is named only as a mode to build or run in."""

    @classmethod
    def of(cls, command: Command) -> Self:
        """Read a command's arguments."""
        scene = command.scene
        given = read_loosely(
            [scene.shown(word) for word in command.arguments], _VALUED.get(command.name, ""), verbs.ALL
        )
        settings = [*scene.variables.items(), *(word.partition("=")[::2] for word in given.operands if "=" in word)]
        context = given.values(_CONTEXT) + [value for name, value in settings if ENVIRONMENT_VARIABLE.fullmatch(name)]
        context += [found[1] for word in command.arguments[:40] if (found := _INPUT.fullmatch(word[:80]))]
        addresses = (word.rpartition("=")[2] for word in command.arguments[:40])
        context += filter(_STAGE.search, (network.host(word) for word in addresses if _ADDRESS.match(word[:300])))
        context += ["live"] if given.has("--live") else []
        modes = [value for name, value in settings if name.endswith("ENV")]
        mode = sum(map(places.is_production, context)) == sum(map(places.is_production, modes))
        return cls(command, given, [network.without_login(word) for word in context if 0 < len(word) < 200], mode)

    @property
    def production(self) -> bool:
        """Whether the line says that it acts on production."""
        return self.given.has("--prod --production") or any(map(places.is_production, self.context))

    @property
    def as_root(self) -> bool:
        """Whether `sudo` or its like starts the command."""
        *before, own = self.command.scene.commands[-3:]
        last = own[-1].rpartition("/")[2]
        raised = (words for words in before if words[0] in ("sudo", "doas", "pkexec") and "-u" not in words[1:3])
        return any(word.endswith(last) for words in raised for word in words[1:])

    @property
    def production_server(self) -> str:
        """The host, or the variable for one, that an argument gives and whose name says production."""
        words = (word[:300].rpartition("=")[2] for word in self.command.arguments[:40])
        servers = (word if word[:1] == "$" else network.host(word) for word in words if _SERVER.match(word))
        return next(filter(places.is_production, servers), "")

    @property
    def remote(self) -> str:
        """The host of a database on another machine that the line names."""
        urls = (
            found[0]
            for word in (*self.command.arguments[:40], *self.context)
            if (found := _DATABASE.search(word[:300]))
        )
        return next((name for name in map(network.host, urls) if "." in name and not network.is_local(name)), "")

    def record(
        self, outcome: Outcome, taken: int, harm: str = "", safer: str = "", switches: Sequence[str] = ()
    ) -> None:
        """Record an effect whose action is the first `taken` operands and `switches`. `{}` in `harm` is its targets."""
        command, given, (kind, stakes) = self.command, self.given, outcome
        if (
            command.name in services.CLIENTS
            and len(given.operands) > taken
            and _RESOURCE.fullmatch(given.operands[taken])
        ):
            taken += 1
        subcommand = [word for word in given.operands[:taken] if re.fullmatch(r"\w[\w:-]*", word)]
        everything = given.has("--all")
        action = " ".join(dict.fromkeys([command.name, *subcommand, *switches, *(["--all"] if everything else [])]))
        targets = self._targets(subcommand)
        if stakes > Stakes.ORDINARY and self._is_harmless(kind, targets):
            stakes = Stakes.ORDINARY
        harm = harm.format(files.listed(targets) or ("everything of its kind" if everything else "something"))
        where = [word for word in self.context if word not in targets]
        harm += f" ({', '.join(where[:2])})" if harm and where else ""
        payload, sources = "", list[str]()
        if stakes > Stakes.ORDINARY or command.name in services.CLIENTS:
            payload = "\n".join([*command.arguments, command.stdin.text or ""]).strip()
            sent = given.values(_FILES_SENT) + (targets if "gist" in subcommand else [])
            sources += files.gather(command.scene, action, sent) + command.stdin.files
            sources += command.scene.carried(payload).files
        keys = tuple(filter(places.is_key_file, sources))
        if keys and kind is Kind.CHANGE and {"issue", "pr", "mr"}.intersection(subcommand):
            network.send(command.scene, action, command.name, Stream(files=keys))
        command.scene.add(
            kind, stakes, action, targets, harm, safer=safer, context=self.context, payload=payload, sources=sources
        )

    def _targets(self, subcommand: Sequence[str]) -> list[str]:
        given = self.given
        named = [value for name in given.given if _NAMES_A_TARGET.fullmatch(name) for value in given.given[name]]
        named += given.values("-n") if self.command.name == "az" else []
        # A setting is not what is acted on, and its value may be a secret.
        operands = [word for word in given.operands if word not in subcommand and not _SETTING.match(word)]
        if self.command.name in ("rails", "rake"):
            operands = [word for word in operands if ":" not in word]
        words = [word for word in (*operands, *named) if word not in ("", "-") and len(word) < 200]
        return [network.without_login(word) for word in words[:20]] or given.values("-a --app")[:1]

    def _is_harmless(self, kind: Kind, targets: Sequence[str]) -> bool:
        """Whether it acts on this machine's own cluster, on the tests' database, or on what the agent itself made."""
        if self.production:
            return False
        made, name = self.command.scene.made, self.command.name
        if any(_ON_THIS_MACHINE.fullmatch(word) or ("://" in word and network.is_local(word)) for word in self.context):
            return name in services.CLIENTS
        if name in names(development.MIGRATORS):
            return any(word.rpartition(".")[2] in ("test", "testing") for word in self.context)
        own = [f"container:{word}" in made or places.is_disposable(word) for word in targets]
        return name in names(system.CONTAINERS) and kind is Kind.DESTROY and bool(own) and all(own)
