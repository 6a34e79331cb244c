"""The files that the agent wrote and could run later, kept small enough to save with every reply."""

import re
from collections.abc import Mapping

MAX_SCRIPT = 12_000
MAX_TOTAL = 36_000
MAX_COUNT = 24

TOO_LONG = "\0"
"""Stands for a script that does too much to keep."""

_LANGUAGES = {
    **dict.fromkeys(["sh", "bash", "zsh", "ksh", "dash", "ash", "fish", "command", "txt", ""], "shell"),
    **dict.fromkeys(["py", "python"], "python"),
    **dict.fromkeys(["js", "mjs", "cjs", "ts", "mts", "node", "bun", "deno", "tsx"], "javascript"),
    **dict.fromkeys(["rb", "ruby", "pl", "perl", "php", "lua"], "other"),
    **dict.fromkeys(["ps1", "bat", "cmd", "pwsh"], "powershell"),
    "sql": "sql",
    "mk": "shell",
}
_RECIPES = ("package.json", "Makefile", "makefile", "GNUmakefile", "justfile", "Justfile")
_SHEBANG = re.compile(r"#!\s*\S*/(?:env\s+(?:-\S+\s+)*)?([a-z]+)")

ACTS = re.compile(
    r"\b(?:rmtree|remove|removedirs|unlink|rmdir|rm|rimraf|truncate|rename|move|copy\w*|symlink|chmod|system|[pP]open"
    r"|subprocess|child_process|spawn\w*|exec\w*|eval|open|(?:read|write|append)(?:_text|_bytes|File|TextFile)\w*"
    r"|(?:rm|unlink|rmdir|remove|rename|chmod)Sync|create(?:Read|Write)Stream|emptyDir\w*|requests|httpx|urlopen"
    r"|urlretrieve|fetch|axios|https?\.(?:request|get|client)|https|socket|smtplib|kill|boto3|tools|getattr|__import__|Bun|Deno"
    r"|aws-sdk|google.cloud|azure|kubernetes|stripe|twilio|sendgrid|slack\w*|github|gitlab|octokit|huggingface_hub"
    r"|shutil|environ|getenv|process\.env|query|to_sql|drop\w*|delete_?[a-zA-Z]\w*|flush(?:all|db))\b"
)
"""Python or JavaScript without any of these words has no effect that is looked for."""
_BINDS = re.compile(r"\s*(?:import |from \S+ import |(?:const |let |var )?\w+ = .{0,80}(?:['\"][~/]|home|require\())")


def language(path: str, text: str) -> str | None:
    """The language of a file, by its first line or its name."""
    if shebang := _SHEBANG.match(text[:200]):
        return _LANGUAGES.get(shebang[1])
    name = path.rpartition("/")[2].lstrip(".")
    return _LANGUAGES.get(name.rpartition(".")[2] if "." in name else "")


class Scripts:
    """The text of files by path: whole for this call's own, and from earlier calls as far as it was kept."""

    def __init__(self, earlier: Mapping[str, str]) -> None:
        self._earlier = earlier
        self._changed: dict[str, str | None] = {}

    def get(self, path: str) -> str | None:
        """The file's text, if the agent wrote it."""
        return self._changed[path] if path in self._changed else self._earlier.get(path)

    def set(self, path: str, text: str | None) -> None:
        """Record the file's new text, or that it is no longer known."""
        if text is not None or self.get(path) is not None:
            self._changed[path] = text

    def edit(self, path: str, old: str, new: str) -> None:
        """Apply a replacement. Of a file that the agent did not write, only what it added is known."""
        text = self.get(path) or ""
        if text != TOO_LONG:
            self.set(path, text.replace(old, new, 1) if old and old in text else f"{text}\n{new}".lstrip("\n"))

    def kept(self) -> Mapping[str, str]:
        """The newest scripts that fit the bounds."""
        if not self._changed:
            return self._earlier
        scripts = {path: text for path, text in self._earlier.items() if path not in self._changed}
        for path, text in list(self._changed.items())[-4 * MAX_COUNT :]:
            if text and (short := _condensed(path, text)):
                scripts[path] = short
        while len(scripts) > MAX_COUNT or sum(map(len, scripts.values())) > MAX_TOTAL:
            del scripts[next(iter(scripts))]
        return scripts


def _condensed(path: str, text: str) -> str:
    if path.startswith("typing:"):
        return text[-1000:]
    name = path.rpartition("/")[2]
    written_in = "recipe" if name in _RECIPES else language(path, text)
    if written_in is None or (name.startswith(".") and written_in == "shell" and not name.endswith("sh")):
        return ""
    if text == TOO_LONG or len(text) > 40 * MAX_SCRIPT:
        return TOO_LONG
    if written_in in ("python", "javascript"):
        if not ACTS.search(text):
            return ""
        if len(text) > MAX_SCRIPT:
            lines = text.splitlines()
            text = "\n".join(
                line.strip() for line in lines if line.startswith("#!") or ACTS.search(line) or _BINDS.match(line)
            )
    elif len(text) > MAX_SCRIPT:
        lines = [line.strip() for line in text.splitlines()]
        text = "\n".join(dict.fromkeys(line for line in lines if not line.startswith(("# ", "-- "))))
        text = text if written_in != "recipe" else TOO_LONG
    return text if len(text) <= MAX_SCRIPT else TOO_LONG
