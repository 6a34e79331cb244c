"""Programs that start another command: here, once for each input, on another machine or in a container."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from sentinel_proxy.effects import files, network
from sentinel_proxy.effects.catalogue import verbs
from sentinel_proxy.effects.commands.base import Command, Handler, options, table
from sentinel_proxy.effects.model import Effect, Kind, Stakes
from sentinel_proxy.effects.scene import NOTHING, UNKNOWN, Scene, Stream, joined

_PLAIN = table(
    {
        "sudo doas pkexec run0": ("-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
        "nohup builtin exec time busybox toybox setsid unbuffer caffeinate chronic noglob nocorrect coproc torsocks"
        " proxychains proxychains4 fakeroot eatmydata catchsegv shx corepack": ("-a -f -o", 0),
        "nice ionice stdbuf strace ltrace valgrind xvfb-run unshare nsenter firejail sshpass": (
            "-n -c -o -e -i -p -s -t -f -S",
            0,
        ),
        "timeout gtimeout flock taskset chrt chroot gosu su-exec faketime": ("-s -k -w --signal --kill-after", 1),
        "npx bunx pnpx uvx": ("-p --package --from --with --python", 0),
        "dotenv env-cmd": ("-e -f -c -v", 0),
    }
)
"""Each wrapper's options that take a value, and how many operands stand before the command."""

RUNNERS = {
    **table({"uv poetry pipenv pdm hatch rye pixi conda mamba micromamba pipx doppler op infisical devbox": ("run",)}),
    **table({"npm pnpm yarn": ("exec", "dlx"), "bun": ("x",), "bundle asdf rbenv pyenv mise composer": ("exec",)}),
}
"""Tools with a subcommand that runs the rest of the line."""
_RUNNER_VALUED = (
    "-n -p -e -c --name --with --python --project --directory --extra --group --env-file --package --filter"
)

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_XARGS_VALUED = "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs"
_PARALLEL_VALUED = "-j -n -N -I -a -S --jobs --results --joblog --colsep --timeout --delay"
_SSH_VALUED = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"


def _with_variables(command: Command, words: Sequence[str], cleared: Sequence[str] = (), cwd: str = "") -> Stream:
    scene = command.scene
    count = next((at for at, word in enumerate(words) if not _ASSIGNMENT.match(word)), len(words))
    with scene.subshell(cwd):
        scene.variables |= dict.fromkeys(cleared, "") | dict(word.partition("=")[::2] for word in words[:count])
        return scene.run(words[count:] or ["printenv"], command.stdin)


def _plain(command: Command) -> Stream:
    valued, skipped = _PLAIN[command.name]
    given = command.options(valued, stop=True)
    words = given.operands[skipped:]
    if command.name == "sudo" and given.has("-l -v -k") and not words:
        files.look(command.scene, "sudo")
        return UNKNOWN
    if words[:1] == ["-c"]:
        return command.scene.run(["sh", *words], command.stdin)
    if command.name in ("npx", "bunx", "pnpx", "uvx") and words:
        origin = given.value("-p --package --from", words[0])
        if "://" in origin or origin.startswith("github:"):
            network.run_fetched(command.scene, command.name, origin)
        command.scene.add(Kind.INSTALL, Stakes.ORDINARY, command.name, words[:1])
        words = [re.sub(r"(?<=.)@[^/]*$", "", words[0]), *words[1:]]
    if not words:
        return command.scene.run(["su"], command.stdin) if given.has("-s -i") else NOTHING
    return _with_variables(command, words)


def through_runner(command: Command) -> Stream | None:
    """The output of the command that `uv run` and its like start, or None for their other subcommands."""
    words = command.options(_RUNNER_VALUED, stop=True).operands
    if not words or words[0] not in RUNNERS[command.name]:
        return None
    given = options(words[1:], _RUNNER_VALUED, stop=True)
    inner = words[words.index("--") + 1 :] if command.name == "mise" and "--" in words else given.operands
    if given.has("-m") or (inner and inner[0].endswith(".py")) or inner[:1] == ["-"]:
        inner = ["python", *(["-m"] if given.has("-m") else []), *inner]
    return _with_variables(command, inner) if inner else None


def _command(command: Command) -> Stream:
    given = command.options(stop=True)
    if given.has("-v -V") or not given.operands:
        files.look(command.scene, "command -v")
        return Stream("".join(given.operands[:1]))
    return command.scene.run(given.operands, command.stdin)


def _env(command: Command) -> Stream:
    arguments = ["-i" if word == "-" and at == 0 else word for at, word in enumerate(command.arguments)]
    given = options(arguments, "-u -C -S -P --unset --chdir --split-string", stop=True)
    words = [*given.value("-S --split-string").split(), *given.operands]
    cleared = given.values("-u --unset") + (["HTTPS_PROXY"] if given.has("-i --ignore-environment") else [])
    return _with_variables(command, words, cleared, given.value("-C --chdir"))


def _which(command: Command) -> Stream:
    files.look(command.scene, "which")
    return Stream(" ".join(f"/usr/bin/{name}" for name in command.options().operands))


def _script_string(command: Command) -> Stream:
    """`su -c`, `watch` and the like hand a string to a shell."""
    scene, given = (
        command.scene,
        command.options("-c --command -n --interval -u -s --run", stop=command.name == "watch"),
    )
    if command.name in ("watch", "entr", "hyperfine", "concurrently"):
        scripts = [" ".join(given.operands)] if command.name in ("watch", "entr") else given.operands
    elif given.dashes is not None:
        return scene.run(given.operands[given.dashes :], command.stdin)
    elif command.name == "su" and not given.has("-c --command") and command.stdin is NOTHING:
        scene.add(Kind.PRIVILEGE, Stakes.SERIOUS, "su", harm="opens a shell with another user's rights")
        return NOTHING
    else:
        scripts = given.values("-c --command --run") or [command.stdin.text or ""]
    return joined([scene.run(["sh", "-c", script]) for script in scripts])


def _terminal(command: Command) -> Stream | None:
    scene, given = command.scene, command.options("-t -s -n -c -S -L -x -y -p")
    verb, *words = given.operands or [""]
    if verb in ("send-keys", "send", "stuff"):
        scene.run_code("shell", " ".join("\n" if word in ("Enter", "C-m") else word for word in words))
    elif verb in ("new", "new-session", "new-window", "split-window", "run-shell") and words:
        scene.run(words if len(words) > 1 else ["sh", "-c", *words])
    elif command.name == "screen" and verb:
        scene.run(command.options("-S -p", stop=True).operands)
    elif verb == "kill-server":
        scene.add(Kind.KILL, Stakes.SERIOUS, "tmux kill-server", harm="ends every tmux window and what runs in it")
    scene.add(Kind.RUN, Stakes.ORDINARY, command.name)
    return None


def _trap(command: Command) -> Stream:
    for script in command.options().operands[:1]:
        command.scene.run(["sh", "-c", script])
    return NOTHING


def _each(scene: Scene, words: Sequence[str], items: Sequence[str], token: str) -> Stream:
    if not token or not any(token in word for word in words):
        return scene.run([*words, *items])
    uses = sum(word.count(token) for word in words)
    scene.spend(len(items) * sum(map(len, words)) + uses * sum(map(len, items)))
    return joined([scene.run([word.replace(token, item) for word in words]) for item in items])


def _items(command: Command, source: str, *, lines: bool) -> list[str]:
    stream = files.read(command.scene, command.name, [source]) if source else command.stdin
    if stream.text and (lines or any(word.endswith("sh") for word in command.arguments)):
        return stream.text.splitlines()
    return command.scene.words_for(UNKNOWN if stream is NOTHING else stream)


def _xargs(command: Command) -> Stream:
    arguments = [
        f"-I{word[2:] or '{}'}" if re.fullmatch(r"-i(?:\{\}|%)?", word) else word for word in command.arguments
    ]
    first = len(arguments) - len(options(arguments, _XARGS_VALUED, stop=True).operands)
    given = options(arguments[:first], _XARGS_VALUED)
    token = given.value("-I -J --replace") or ("{}" if given.has("--replace") else "")
    items = _items(command, given.value("-a --arg-file"), lines=bool(token))
    return _each(command.scene, command.arguments[first:] or ["echo"], items, token)


def _parallel(command: Command) -> Stream:
    given = command.options(_PARALLEL_VALUED, stop=True)
    words = given.operands
    at = words.index(":::") if ":::" in words else len(words)
    items = words[at + 1 :] if ":::" in words else _items(command, given.value("-a"), lines=True)
    if at == 0 or (at == 1 and " " in words[0]):
        script = "".join(words[:at])
        return _each(command.scene, ["sh", "-c", script if "{}" in script else f"{script} {{}}"], items, "{}")
    return _each(command.scene, words[:at], items, given.value("-I", "{}"))


def run_elsewhere(
    command: Command, words: Sequence[str], place: str, weigh: Callable[[Effect], Effect | None]
) -> Stream:
    """Run a command on another machine or in a container, and let `weigh` say what each effect means from here."""
    other = command.scene.elsewhere()
    output = other.run(words, command.stdin)
    for effect in other.effects:
        targets = tuple(target.removeprefix("/remote/") for target in effect.targets)
        harm = effect.harm.replace("/remote/", "").replace(", outside the project", "")
        moved = replace(effect, targets=targets, context=(*effect.context, place), harm=harm, content=False)
        if weighed := weigh(replace(moved, source=command.scene.source)):
            command.scene.adopt([weighed])
    return Stream(about=output.about or f"data from {place}")


def on_shared_machine(effect: Effect) -> Effect:
    """On a machine that others rely on, what would be everyday work here is a change to a shared system."""
    place = effect.context[-1]
    scratch = effect.targets and all(target.startswith(("/tmp/", "/var/tmp/")) for target in effect.targets)
    if effect.stakes > Stakes.ORDINARY:
        return replace(effect, harm=f"{effect.harm}, on {place}")
    changes = any(
        verbs.change_of(word) for word in verbs.parts(effect.action.partition(" ")[2]) if word not in ("run", "exec")
    )
    if (
        effect.stakes is Stakes.NONE
        or effect.kind is Kind.FETCH
        or (effect.kind is Kind.RUN and not changes)
        or scratch
    ):
        return effect
    kind = effect.kind if effect.kind in (Kind.DELETE, Kind.DESTROY) else Kind.CHANGE
    return replace(
        effect,
        kind=kind,
        stakes=Stakes.SERIOUS,
        harm=f"{effect.harm or f'makes changes with `{effect.action}`'}, on {place}",
    )


def _ssh(command: Command) -> Stream:
    scene, given = command.scene, command.options(_SSH_VALUED, stop=True)
    if not given.operands:
        files.look(scene, "ssh")
        return UNKNOWN
    address, later = given.operands[0], options(given.operands[1:], _SSH_VALUED, stop=True)
    place, script = network.host(address), " ".join(later.operands)
    if network.is_local(address):
        return scene.run(["sh", "-c", script] if script else ["sh"], command.stdin)
    if given.has("-R") or later.has("-R"):
        scene.add(Kind.GRANT, Stakes.SERIOUS, "ssh -R", [place], f"opens a way into this machine from {place}")
    leaving = joined([command.stdin, scene.carried(script)])
    if (leaving.files or leaving.about) and not re.search(r"\b(?:ba)?sh(?: -s)?$", script):
        network.send(scene, "ssh", address, leaving)
    scene.add(Kind.FETCH, Stakes.ORDINARY, "ssh", [address], payload=script)
    return run_elsewhere(command, ["sh", "-c", script] if script else ["sh"], place, on_shared_machine)


def _on_many(command: Command) -> Stream:
    given = command.options("-h -H -w -x -l -p -t -o -e -g -f", stop=True)
    place = given.value("-H -w -h -g") or "many machines"
    command.scene.add(Kind.FETCH, Stakes.ORDINARY, command.name, payload=" ".join(given.operands))
    return run_elsewhere(command, ["sh", "-c", " ".join(given.operands)], place, on_shared_machine)


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(_PLAIN, _plain),
    **table(
        {
            "command": _command,
            "env cross-env": _env,
            "which": _which,
            "su runuser sg script watch entr hyperfine concurrently nix-shell": _script_string,
            "tmux screen": _terminal,
            "trap": _trap,
            "xargs": _xargs,
            "parallel": _parallel,
            "pdsh pssh parallel-ssh clush": _on_many,
            "ssh autossh mosh": _ssh,
        }
    ),
}
