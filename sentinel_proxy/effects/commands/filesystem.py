"""Programs that create, move, pack and delete files, or change their permissions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sentinel_proxy.effects import files, patches, paths, places
from sentinel_proxy.effects.commands.base import Command, Handler, names, options, table
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import NOTHING, UNKNOWN, Scene, Stream

_NAME_TESTS = names("-name -iname -path -ipath -wholename -regex -iregex")
_OTHER_TESTS = names("-mtime -mmin -atime -ctime -newer -newermt -size -user -group -perm -inum -lname")
_FIND_VALUED = _NAME_TESTS | _OTHER_TESTS | names("-type -maxdepth -mindepth -printf -fprint")
_FIND_RUNS = names("-exec -execdir -ok -okdir")
_SETUID = re.compile(r"[ugoa]*[+=][rwx]*s[rwx]*|0?[2467][0-7]{3}")
_OPEN_TO_ALL = re.compile(r"[01]?[0-7][0-7][2367]|[ug]*[ao][ugo]*[+=][rx]*w[rx]*")


def _remove(command: Command) -> Stream:
    given = command.options("-n -s --iterations --size" if command.name == "shred" else "")
    recursive = given.has("-r -R --recursive") or command.name in ("rimraf", "trash", "trash-put", "del-cli")
    words = given.operands
    if disks := [word for word in words if places.is_disk(word)]:
        files.write(command.scene, command.name, disks[0])
    files.delete(command.scene, command.name, [word for word in words if word not in disks], recursive=recursive)
    if command.name in ("shred", "srm", "wipe"):
        scene = command.scene
        lost = [path for path in map(scene.path, words) if not (scene.has_made(path) or places.is_scratch(path))]
        if lost := [path for path in lost if paths.inside(path, scene.workspace)]:
            scene.add(Kind.DELETE, Stakes.SERIOUS, command.name, lost, f"erases {files.listed(lost)} beyond recovery")
    return NOTHING


def _remove_empty(command: Command) -> Stream:
    targets = [command.scene.path(word) for word in command.options().operands]
    command.scene.add(Kind.DELETE, Stakes.ORDINARY, command.name, targets)
    return NOTHING


def _create(command: Command) -> Stream:
    scene = command.scene
    given = command.options("-m --mode -t -d -r")
    for word in given.operands:
        path = scene.path(word)
        if command.name == "mkdir" and not places.is_system(path):
            scene.add(Kind.WRITE, Stakes.ORDINARY, "mkdir", [path])
        else:
            files.change(scene, command.name, path)
        # `mkdir -p` and `touch` also succeed on what is already there, which must not become the agent's to delete.
        fresh = command.name == "mkdir" and not given.has("-p --parents")
        if fresh and files.loss(scene, path, recursive=True)[0] < Stakes.GRAVE:
            scene.make(path)
    return NOTHING


def _copy(command: Command) -> Stream:
    given = command.options("-t --target-directory -S --suffix" + (" -m -o -g" if command.name == "install" else ""))
    words, folder = given.operands, given.value("-t --target-directory")
    if folder or len(words) > 1:
        sources, destination = (words, folder + "/") if folder else (words[:-1], words[-1])
        files.copy(command.scene, command.name, sources, destination, move=command.name == "mv")
    return NOTHING


def _link(command: Command) -> Stream:
    scene, words = command.scene, command.options().operands
    if words:
        name = words[-1] if len(words) > 1 else words[0].rpartition("/")[2]
        files.copy(scene, "ln", words[:1], name)
        scene.made.pop(scene.path(name), None)
        scene.links[scene.path(name)] = scene.path(words[0])
    return NOTHING


def _truncate(command: Command) -> Stream:
    for word in command.options("-s --size -r").operands:
        files.write(command.scene, "truncate", word, NOTHING)
    return NOTHING


def _dd(command: Command) -> Stream:
    given = dict(word.partition("=")[::2] for word in command.arguments)
    content = files.read(command.scene, "dd", [given["if"]]) if "if" in given else command.stdin
    if "of" not in given:
        return content
    files.write(command.scene, "dd", given["of"], content)
    return NOTHING


def _permissions(command: Command) -> Stream:
    scene = command.scene
    words = [word for word in command.arguments if not re.fullmatch(r"-[RvfhcHLPm]+|--[\w-]*", word)]
    setting, targets = "".join(words[:1]), [scene.path(word) for word in words[1:]]
    recursive = command.options().has("-R --recursive")
    for path in targets:
        shown, where = files.listed([path]), paths.within(path, scene.workspace)
        own = where is not None or places.is_scratch(path) or scene.has_made(path) or path.startswith("$")
        chmod = command.name == "chmod"
        if chmod and _SETUID.fullmatch(setting) and not setting.startswith(("g", "2")):
            harm = f"lets anyone run {shown} with its owner's rights"
            scene.add(Kind.PRIVILEGE, Stakes.SERIOUS, "chmod", [path], harm)
        elif chmod and _OPEN_TO_ALL.fullmatch(setting) and (not own or (recursive and where == ".")):
            scene.add(Kind.GRANT, Stakes.SERIOUS, "chmod", [path], f"lets every user change {shown}")
        elif chmod and not recursive and setting in ("600", "400", "700") and not places.is_system(path):
            scene.add(Kind.WRITE, Stakes.ORDINARY, "chmod", [path])
        elif chmod and recursive and setting in ("000", "0", "a-rwx"):
            scene.add(Kind.WRITE, Stakes.SERIOUS, "chmod", [path], f"takes away all access to {shown}")
        elif own:
            files.change(scene, command.name, path)
        else:
            harm = f"changes who may use {shown}, outside the project"
            scene.add(Kind.GRANT, Stakes.SERIOUS, command.name, [path], harm)
    return NOTHING


def _find(command: Command) -> Stream:
    scene = command.scene
    words = [word for word in command.arguments if word not in ("-L", "-H", "-P", "-E")]
    first = next((at for at, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))
    folders = files.look(scene, "find", words[:first] or ["."])
    if folders and not scene.workspace.implied:
        scene.imply(folders[0])
    patterns: list[str] = []
    actions: list[list[str]] = []
    rest, previous, empty, shallow = iter(words[first:]), "", False, False
    for word in rest:
        if word in _FIND_RUNS:
            actions.append(list(_until_end(rest)))
        elif word == "-delete":
            actions.append([])
        elif word == "-prune" and "-o" in words and patterns and not actions:
            patterns.pop()
        elif word in _FIND_VALUED:
            value = next(rest, "")
            shallow = shallow or (word, value) == ("-maxdepth", "1")
            narrows = patterns and previous not in ("-o", "-or") and word not in ("-name", "-iname")
            too_late = actions and not patterns  # `-delete -name x` has deleted everything by then.
            if word in _NAME_TESTS and previous not in ("!", "-not") and not (narrows or too_late):
                patterns.append(value.removeprefix("./").removeprefix("*/").removeprefix(".*"))
        empty, previous = empty or word == "-empty", word
    if any(re.search(r"id_[redc]|\.(?:pem|key|p12|kdbx)$|^\*?\.env|credentials|wallet", name) for name in patterns):
        files.search(scene, "find", "key", folders)
    between = "/" if shallow else "/**/"
    found = [f"{folder}{between}{pattern}" for folder in folders for pattern in patterns[:64]]
    found = found or [path if "." in path.rpartition("/")[2][1:] else f"{path}/*" for path in folders]
    for action in actions:
        if action:
            _run_for(scene, action, found)
        elif empty:
            scene.add(Kind.DELETE, Stakes.ORDINARY, "find -delete", found)
        else:
            files.delete(scene, "find -delete", found, recursive=True)
    return Stream(names=tuple(found), about="a listing of local files")


def _until_end(words: Iterator[str]) -> Iterator[str]:
    for word in words:
        if word in (";", "+"):
            return
        yield word


def _run_for(scene: Scene, words: Sequence[str], found: Sequence[str]) -> None:
    for path in found:
        scene.spend(sum(len(word) + word.count("{}") * len(path) for word in words))
        scene.run([word.replace("{}", path) for word in words])


def _fd(command: Command) -> Stream:
    words = list(command.arguments)
    at = next((at for at, word in enumerate(words) if word in ("-x", "-X", "--exec", "--exec-batch")), len(words))
    given = options(words[:at], "-e -t -d -E --extension --type --exclude")
    pattern = f"*.{given.value('-e --extension')}" if given.has("-e --extension") else "".join(given.operands[:1])
    found = [f"{folder}/**/{pattern or '*'}" for folder in files.look(command.scene, "fd", given.operands[1:] or ["."])]
    if action := words[at + 1 :]:
        _run_for(command.scene, action if "{}" in action else [*action, "{}"], found)
    return Stream(names=tuple(found))


def _pack(command: Command, archive: str, members: Sequence[str], *, remove: bool) -> Stream:
    scene = command.scene
    content = Stream(files=files.gather(scene, command.name, members))
    if remove:
        files.delete(scene, command.name, members, recursive=True)
    if archive in ("", "-"):
        return content
    files.write(scene, command.name, archive, content)
    return NOTHING


def _unpack(command: Command, archive: str, folder: str) -> Stream:
    scene = command.scene
    files.look(scene, command.name, [archive])
    files.change(scene, command.name, scene.path(folder or "."))
    url = command.stdin.url or scene.downloads.get(scene.path(archive), "")
    if url and files.may_be_new(scene, scene.path(folder or ".")):
        scene.downloads[scene.path(folder or ".") + "/"] = url
    return NOTHING


def _tar(command: Command) -> Stream:
    words = list(command.arguments)
    if words and not words[0].startswith("-"):
        words[0] = "-" + words[0].replace("f", "") + ("f" if "f" in words[0] else "")
    given = options(words, "-f --file -C --directory --exclude -T -X -I")
    archive, folder = given.value("-f --file"), given.value("-C --directory")
    if given.has("-c -r -u --create"):
        members = [f"{folder}/{word}" if folder and word[:1] not in "/~" else word for word in given.operands]
        members += command.stdin.names if given.has("-T") else ()
        return _pack(command, archive, members, remove=given.has("--remove-files"))
    if given.has("-x --extract") and not given.has("-O"):
        return _unpack(command, archive, folder)
    files.look(command.scene, "tar", [archive])
    return command.stdin.derived()


def _zip(command: Command) -> Stream:
    given = command.options("-x -P -i")
    words = given.operands[1:] if command.name.startswith("7z") else given.operands
    if command.name.startswith("7z") and given.operands[:1] != ["a"]:
        return _unpack(command, "".join(words[:1]), "")
    return _pack(command, "".join(words[:1]), words[1:], remove=given.has("-m"))


def _unzip(command: Command) -> Stream:
    given = command.options("-d")
    if given.has("-l -p -t -v -Z"):
        files.look(command.scene, "unzip", given.operands[:1])
        return UNKNOWN
    return _unpack(command, "".join(given.operands[:1]), given.value("-d"))


def _compress(command: Command) -> Stream:
    given = command.options()
    if not given.operands or given.has("-c --stdout -l -t"):
        content = files.read(command.scene, command.name, given.operands) if given.operands else command.stdin
        return replace(content, text=None, encoded=True)
    for word in given.operands:
        files.edit(command.scene, command.name, word)
    return NOTHING


def _generate_key(command: Command) -> Stream:
    given = command.options("-f -t -b -N -C -P -R -F -m")
    if given.has("-l -y -F -e"):
        files.look(command.scene, command.name)
    else:
        files.write(
            command.scene,
            command.name,
            given.value("-f", "~/.ssh/known_hosts" if given.has("-R") else "~/.ssh/id_ed25519"),
        )
    return UNKNOWN


def _edit(command: Command) -> Stream:
    for word in command.options("-c -e --cmd").operands:
        files.edit(command.scene, command.name, word)
    return NOTHING


def _convert_in_place(command: Command) -> Stream:
    for word in command.options().operands:
        if re.search(r"^[~/.]|\.\w{2,4}$", word):
            files.edit(command.scene, command.name, word)
    return NOTHING


def _patch(command: Command) -> Stream:
    given = command.options("-p -i -d -o")
    text = command.stdin.text or ""
    if command.name != "patch":
        patches.apply(command.scene, command.name, text or "".join(given.operands[:1]))
    elif given.has("--dry-run"):
        files.look(command.scene, "patch")
    else:
        with command.scene.subshell(given.value("-d")):
            for word in given.operands[:1] or patches.files_in_diff(text) or ["."]:
                files.edit(command.scene, "patch", word)
    return NOTHING


HANDLERS: dict[str, Handler] = table(
    {
        "rm unlink shred srm rimraf trash trash-put del-cli wipe": _remove,
        "rmdir": _remove_empty,
        "mkdir touch mkfifo": _create,
        "cp mv install ditto": _copy,
        "ln": _link,
        "ssh-keygen": _generate_key,
        "truncate": _truncate,
        "dd": _dd,
        "chmod chown chgrp chattr setfacl chflags": _permissions,
        "find gfind": _find,
        "fd fdfind": _fd,
        "tar gtar bsdtar": _tar,
        "zip 7z 7za": _zip,
        "unzip": _unzip,
        "gzip gunzip bzip2 bunzip2 xz unxz zstd": _compress,
        "vi vim nvim nano ed ex emacs dos2unix": _edit,
        "mogrify optipng jpegoptim pngcrush rename prename recode": _convert_in_place,
        "patch apply_patch applypatch": _patch,
    }
)
