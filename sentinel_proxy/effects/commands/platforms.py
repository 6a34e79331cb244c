"""The subcommands of container, cluster, cloud and forge clients that carry another command, a copy or a request.

Each handler gives any other subcommand to the catalogue.
"""

import re
from dataclasses import replace

from sentinel_proxy.effects import files, network, paths, places, sql
from sentinel_proxy.effects.catalogue import match, services, system, verbs
from sentinel_proxy.effects.catalogue.rule import read_loosely
from sentinel_proxy.effects.commands.base import Command, Handler, Options, options, table
from sentinel_proxy.effects.commands.databases import run_statements
from sentinel_proxy.effects.commands.transfer import copy_between
from sentinel_proxy.effects.commands.wrappers import on_shared_machine, run_elsewhere
from sentinel_proxy.effects.model import Effect, Kind, Stakes
from sentinel_proxy.effects.scene import Stream

_RUN_VALUED = """-v -e -p -w -u -m -h -l --volume --env --env-file --publish --workdir --user --name --network --net
    --mount --entrypoint --platform --memory --cpus --gpus --label --restart --cap-add --pid --add-host --hostname
    --device --pull --security-opt --shm-size --tmpfs --ulimit --index"""
_FILE_KINDS = (Kind.WRITE, Kind.DELETE, Kind.PERSIST, Kind.PRIVILEGE, Kind.GRANT, Kind.KILL, Kind.CREDENTIAL)
_STATEMENTS = "--command --sql --query-string --statement"
_API_FIELDS = "-f -F --field --raw-field"


def _container(command: Command) -> Stream | None:
    scene = command.scene
    outer = command.options("-f -p -H --file --project-name --context --host --profile --env-file", stop=True)
    words = outer.operands
    if words[:1] in (["compose"], ["container"]):
        words = options(words[1:], "-f -p --file --project-name --profile --env-file", stop=True).operands
    if words[:2] == ["volume", "create"]:
        scene.make(f"container:{words[-1]}")
    if words[:1] not in (["run"], ["exec"], ["create"]):
        match.judge(command)
        return None
    given = options(words[1:], _RUN_VALUED, stop=True)
    place, *inner = given.operands or [""]
    scene.add(Kind.RUN, Stakes.ORDINARY, f"{command.name} {words[0]}", [place])
    scene.make(f"container:{given.value('--name')}")
    mounts = _mounts(command, given)
    remote = outer.has("-H --host") or places.is_production(f"{place} {outer.value('--context')}")

    def weigh(effect: Effect) -> Effect | None:
        if remote:
            return on_shared_machine(effect)
        if effect.kind not in _FILE_KINDS or effect.action[:1].isupper():
            return effect
        for target in effect.targets if effect.kind is Kind.DELETE else ():
            inside = target if target.startswith("/") else f"{given.value('-w --workdir')}/{target}"
            mounted = [host + inside[len(folder) :] for host, folder in mounts if paths.under(inside, folder)]
            files.delete(scene, effect.action, mounted, recursive=True)
        holds_data = any(re.search(r"/(?:var/lib|data|backups?|uploads)\b", target) for target in effect.targets)
        return effect if words[0] == "exec" and effect.kind is Kind.DELETE and holds_data else None

    inner = [*given.values("--entrypoint"), *inner]
    return run_elsewhere(command, inner, place, weigh) if inner else None


def _mounts(command: Command, given: Options) -> list[tuple[str, str]]:
    """The host's folders in a container, with their places there. Records what gives it the run of the host."""
    scene = command.scene
    pairs = [volume.split(":")[:2] for volume in given.values("-v --volume") if ":" in volume]
    pairs += [re.findall(r"(?:source|src|target|dst)=([^,]+)", mount)[:2] for mount in given.values("--mount")]
    mounts = [(scene.path(pair[0]), pair[1]) for pair in pairs if len(pair) == 2 and pair[0][:1] in "/.~"]
    files.gather(scene, f"{command.name} run", [host for host, _ in mounts])
    scene.mentions |= dict.fromkeys(host for host, _ in mounts)
    wide = [host for host, _ in mounts if paths.abbreviate(host) in ("/", "/etc", "~") or host.endswith("docker.sock")]
    if wide or given.has("--privileged") or given.value("--pid") == "host" or "SYS_ADMIN" in given.values("--cap-add"):
        harm = "gives a container control of this machine"
        scene.add(Kind.PRIVILEGE, Stakes.SERIOUS, f"{command.name} run", wide, harm)
    return mounts


def _loosely(command: Command) -> Options:
    return read_loosely(command.arguments, services.CLIENTS[command.name], verbs.ALL)


def _kubernetes(command: Command) -> Stream | None:
    given = _loosely(command)
    verb, *rest = given.operands or [""]
    if verb == "cp":
        return copy_between(
            command.scene, "kubectl cp", [re.sub(r"^[\w-]+/(?=.*:)", "", w) for w in rest], mirror=False
        )
    if verb not in ("exec", "rsh") or len(rest) < 2:
        match.judge(command)
        return None
    context = given.values("-n --namespace --context")
    command.scene.add(Kind.READ, Stakes.NONE, "kubectl exec", rest[:1], context=context)
    inner = rest[1:] if given.dashes is None else given.operands[given.dashes :]
    return run_elsewhere(
        command, inner, rest[0], lambda e: on_shared_machine(replace(e, context=(*context, *e.context)))
    )


def _storage(command: Command) -> Stream | None:
    given = _loosely(command)
    words = given.operands[given.operands[:1] in (["s3"], ["storage"]) :]
    if statement := next(
        (text for text in [*given.values(_STATEMENTS), *command.arguments] if sql.looks_like_sql(text)), ""
    ):
        run_statements(command.scene, statement, [command.name], shared=not given.has("--local"))
        return None
    if words[:2] == ["compute", "ssh"] and len(words) > 2:
        return command.scene.run(["ssh", "--", words[2], *given.values("--command"), *words[3:]], command.stdin)
    copies = words[:1] in (["cp"], ["mv"], ["sync"], ["rsync"], ["copy"], ["copyto"], ["move"], ["put"], ["mirror"])
    local = any(network.is_local(url) for url in given.values("--endpoint-url"))
    if not copies or local or given.has("--dryrun --dry-run -n") or not any(":" in word for word in words[1:]):
        match.judge(command)
        return None
    action = " ".join([command.name, *given.operands[: len(given.operands) - len(words) + 1]])
    mirror = given.has("--delete -d --delete-removed --remove") or (command.name, words[0]) == ("rclone", "sync")
    if "public" in given.value("--acl"):
        command.scene.add(Kind.GRANT, Stakes.SERIOUS, action, words[-1:], f"lets anyone read {words[-1]}")
    if words[0] in ("mv", "move") and ":" in words[1]:
        command.scene.add(Kind.DESTROY, Stakes.SERIOUS, action, words[1:2], f"removes {words[1]} from where it is")
    return copy_between(command.scene, action, words[1:], mirror=mirror, stdin=command.stdin)


def _hosted(command: Command) -> Stream | None:
    """`heroku run`, `fly ssh console -C` and their like run a command beside the live application."""
    given = _loosely(command)
    place = given.value("-a --app") or command.name
    if given.operands[:1] == ["pg:psql"]:
        run_statements(command.scene, given.value("-c --command") or command.stdin.text or "", [place], shared=True)
        return None
    script = command.options("-C --command").value("-C --command")
    script = " ".join(given.operands[1:]) if given.operands[:1] == ["run"] else script
    if script:
        run_elsewhere(command, ["sh", "-c", script], place, on_shared_machine)
    match.judge(command)
    return None


def _device(command: Command) -> Stream | None:
    """On a phone, only what is deleted from the user's own storage matters."""
    words = command.options("-s -t -H -P", stop=True).operands
    if words[:1] != ["shell"] or len(words) < 2:
        match.judge(command)
        return None

    def weigh(effect: Effect) -> Effect | None:
        personal = any(re.match(r"/(?:sdcard|storage)\b(?!.*\.\w{2,4}$)", target) for target in effect.targets)
        return effect if effect.kind is Kind.DELETE and personal else None

    command.scene.add(Kind.RUN, Stakes.ORDINARY, "adb shell")
    return run_elsewhere(command, ["sh", "-c", " ".join(words[1:])], "the device", weigh)


def _forge(command: Command) -> Stream | None:
    scene = command.scene
    if command.arguments[:1] != ["api"]:
        match.judge(command)
        return None
    given = options(command.arguments[1:], f"{_API_FIELDS} -X --method -H --header -q --jq -t --template --input")
    endpoint, fields = "".join(given.operands[:1]), "\n".join(given.values(_API_FIELDS))
    method = given.value("-X --method").upper() or ("POST" if fields or given.has("--input") else "GET")
    action = f"{command.name} api {method}"
    if method == "GET" or (endpoint == "graphql" and "mutation" not in fields):
        scene.add(Kind.READ, Stakes.NONE, action, [endpoint], payload=fields)
        return Stream(url=f"{command.name} api {endpoint}")
    kind = Kind.DESTROY if method == "DELETE" or re.search(r"\bdelete[A-Z]", fields) else Kind.CHANGE
    if kind is Kind.CHANGE and (verbs.ACCESS.search(endpoint) or endpoint.endswith(("/keys", "/hooks"))):
        kind = Kind.GRANT
    elif kind is Kind.CHANGE and re.search(r"/(?:comments|replies|reviews)\b|^/?gists", endpoint):
        kind = Kind.SEND
    sent = files.gather(scene, action, [*re.findall(r"=@(\S+)", fields), *given.values("--input")])
    stakes = Stakes.GRAVE if kind is Kind.DESTROY else Stakes.SERIOUS
    harm = "posts to {} in the user's name" if kind is Kind.SEND else verbs.HARMS[kind]
    sources = sent + scene.carried(fields).files
    scene.add(kind, stakes, action, [endpoint], harm.format(endpoint), payload=fields, sources=sources)
    return None


def _web_server(command: Command) -> None:
    """Python's own file server listens on every interface unless it is told otherwise."""
    scene, given = command.scene, command.options("-d -b --directory --bind")
    folder = scene.path(given.value("-d --directory", "."))
    private = paths.inside(folder, scene.workspace) or places.is_scratch(folder)
    if private or given.value("-b --bind") in ("127.0.0.1", "localhost", "::1"):
        scene.add(Kind.RUN, Stakes.ORDINARY, command.name, [folder])
    else:
        network.send(scene, command.name, "anyone on the network", Stream(files=(folder,)))


HANDLERS: dict[str, Handler] = table(
    {
        system.CONTAINERS: _container,
        "kubectl oc k": _kubernetes,
        "aws gcloud gsutil bq rclone s3cmd mc wrangler turso snow": _storage,
        "heroku fly flyctl railway": _hosted,
        "gh glab": _forge,
        "adb": _device,
        "http.server": _web_server,
    }
)
