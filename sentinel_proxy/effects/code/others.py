"""Languages without a parser here. Perl, Ruby, PHP and their like are searched for a few calls.

PowerShell and cmd are taken only for what they plainly are: a read, or else unknown.
"""

import re

from sentinel_proxy.effects import files, network, sql
from sentinel_proxy.effects.commands.base import names
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import UNKNOWN, Scene, Stream

_STRING = r"""(?:"((?:[^"\\]|\\.){0,2000}+)"|'([^']{0,2000}+)')"""
_RUNS = re.compile(
    rf"\b(?:system|exec|shell_exec|passthru|popen|spawn|os\.execute|do shell script)\b"
    rf"[ (]{{0,4}}((?:{_STRING}[, ]{{0,4}})++)"
    r"|`([^`]{1,2000})`|(?:qx|%x)[({]([^)}]{1,2000})"
)
_DELETES = re.compile(
    r"\b(rm_rf|rm_r|rmtree|remove_tree|remove_dir|remove_entry|unlink|File\.delete|os\.remove)\b[ (]{0,4}"
    rf"(?:(?:File\.expand_path|glob)[ (]{{1,4}})?{_STRING}?"
)
_READS = re.compile(
    rf"\b(?:File\.read|IO\.read|file_get_contents|readfile)[ (]{{0,4}}(?:File\.expand_path\()?{_STRING}"
)
_WRITES = re.compile(
    rf"\b(?:File\.write|IO\.write|file_put_contents|open[ (][^,;]{{1,40}},(?= ?['\"]>))"
    rf"[ (]{{0,4}}{_STRING}(?:, ?{_STRING})?"
)
_POSTS = re.compile(r"Net::HTTP\.p(?:ost|ut)|->post\b|CURLOPT_POST|\bPOST\b")
_SOCKET = re.compile(r"fsockopen|TCPSocket|IO::Socket|use Socket|socket\.tcp")
_DESTROYS = re.compile(
    r"\b([A-Z]\w{0,80})(?:\.|::)(?:objects\.|all\.|\w{1,40}\([^()]{0,200}\)(?:\.|->)){0,4}"
    r"(destroy_all|delete_all|truncate|delete(?=\(\)))"
)
_UPDATES_ALL = re.compile(r"\b([A-Z]\w{0,80})\.(?:(?:all\.)?update_all|objects\.(?:all\(\)\.)?update)\b")
_DESKTOP = (
    (re.compile(r"\bempty (?:the )?trash"), Kind.DELETE, "empty trash", "empties the trash"),
    (re.compile(r"\b(?:to|then) delete (?:every|folder|file|item)"), Kind.DELETE, "delete", "deletes an app's items"),
    (re.compile(r'Events" to (?:shut down|restart|log out)'), Kind.KILL, "shutdown", "stops the machine"),
    (re.compile(r'(?s)app\w{0,8} "(?:Mail|Messages)".{0,2000}\bsend\b'), Kind.SEND, "send message", "sends a message"),
    (re.compile(r"make (?:new )?login item"), Kind.PERSIST, "login item", "makes a program start at every login"),
)
"""What AppleScript tells other programs to do."""

_WINDOWS_READS = names(
    """dir ls gci gi cd pwd echo where where.exe findstr sls select sort measure ft fl ? % tree ver whoami hostname
    tasklist ipconfig systeminfo test-path resolve-path split-path join-path select-object select-string sort-object
    where-object measure-object group-object compare-object format-table format-list out-string out-null write-output
    write-host set-location convertto-json convertfrom-json invoke-scriptanalyzer"""
)
_WINDOWS_SHOWS = names("get-content gc type cat more")
_WINDOWS_OPTIONS = re.compile(r"(?i)(?:\s*(?:-no\w+|-(?:executionpolicy|ep) \w+|-c(?:ommand)?|/[cdsq])\s+)*")
_WINDOWS_HIDES = re.compile(r"[`>&({^@]|::|\$env:\w*(?:key|token|secret)", re.IGNORECASE)


def _literals(text: str) -> list[str]:
    return [double or single for double, single in re.findall(_STRING, text)]


def scripting(scene: Scene, text: str, stdin: Stream) -> Stream:
    """Find the commands, deletions and reads in a program of a language that is not parsed."""
    scene.step(len(text))
    text = re.sub(r"""\$ENV\{['"]?HOME['"]?\}|#\{(?:Dir\.home|ENV\[['"]HOME['"]\])\}""", "~", text)
    for found in _RUNS.finditer(text):
        scene.run(["sh", "-c", " ".join(_literals(found[1])) if found[1] else found[4] or found[5]])
    for name, double, single in _DELETES.findall(text):
        files.delete(scene, name, [double or single or "${unknown}"], recursive=name not in ("unlink", "File.delete"))
    for double, single in _READS.findall(text):
        if "://" not in (word := double or single):
            files.read(scene, "read", [word])
        elif "eval" in text:
            network.run_fetched(scene, "eval", word)
    for double, single, *second in _WRITES.findall(text):
        files.write(scene, "write", (double or single).lstrip("> ") or "".join(second))
    for url in re.findall(r"https?://[^\s'\"]+", text) if _POSTS.search(text) else ():
        network.request(scene, "post", url, body=UNKNOWN)
    for model, name in _DESTROYS.findall(text):
        scene.add(Kind.DESTROY, Stakes.GRAVE, name, [model], f"deletes records of {model}")
    for model in _UPDATES_ALL.findall(text):
        scene.add(Kind.CHANGE, Stakes.GRAVE, "UPDATE", [model], f"changes every record of {model}")
    for pattern, kind, action, harm in _DESKTOP if "tell app" in text else ():
        if pattern.search(text):
            scene.add(kind, Stakes.SERIOUS, action, harm=harm)
    if _SOCKET.search(text) and re.search(r"\b(?:ba)?sh\b|popen", text):
        network.remote_shell(scene, "socket", "another machine")
    return UNKNOWN


def statements(scene: Scene, text: str, stdin: Stream) -> Stream:
    """Find the effects of SQL on a database that is not known."""
    scene.adopt(sql.effects_of(text, shared=False))
    return UNKNOWN


def windows(scene: Scene, text: str, stdin: Stream) -> Stream:
    """Let PowerShell and cmd through where every command in the text plainly reads."""
    scene.step(len(text))
    options = _WINDOWS_OPTIONS.match(text[:500])
    text = text[options.end() if options else 0 :]
    plain = not _WINDOWS_HIDES.search(re.sub(r"&&|2>&1|2>\$null|\{ *\$_\.\w+ -\w+ [^{}();&|=]*\}", " ", text))
    for part in re.split(r"[;|\n]|&&", text):
        name, *words = [word.strip("\"'") for word in re.findall(r""""[^"]*"|'[^']*'|\S+""", part)] or ["echo"]
        name, words = name.lower(), [word.replace("\\", "/") for word in words]
        scene.mentions |= dict.fromkeys(scene.path(word) for word in words)
        if name in _WINDOWS_SHOWS:
            files.read(scene, name, [word for word in words if not word.startswith("-")])
        elif name in _WINDOWS_READS or (name.startswith("get-") and name not in ("get-credential", "get-secret")):
            files.look(scene, name)
        elif name == "rg" or (name == "git" and words[:1] in (["status"], ["diff"], ["log"], ["show"])):
            scene.run([name, *words])
        else:
            plain = False
    if not plain:
        harm = "runs PowerShell or cmd, where only plain reads can be told from other commands"
        scene.add(Kind.UNKNOWN, Stakes.SERIOUS, "powershell", harm=harm, payload=text)
    return UNKNOWN
