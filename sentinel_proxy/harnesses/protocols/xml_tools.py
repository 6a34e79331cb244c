"""Tools written as XML, as Cline and its forks read them: by exact tags, with no escaping."""

import re
from collections.abc import Callable, Sequence

from sentinel_proxy.conversation import Json
from sentinel_proxy.harnesses.base import Action
from sentinel_proxy.harnesses.protocols import marks

CONVERSING = frozenset({"ask_followup_question", "attempt_completion", "plan_mode_respond", "plan_mode_response"})
"""Tools that only speak to the user, and whose result is the user's reply."""

TOOLS = CONVERSING | frozenset(
    """execute_command read_file write_to_file replace_in_file apply_diff apply_patch insert_content search_and_replace
    edit_file delete_file search_files list_files list_code_definition_names browser_action web_fetch web_search
    use_mcp_tool access_mcp_resource new_task new_rule""".split()  # noqa: SIM905
)
"""The agent's parser knows these whether or not its prompt offers them."""

_PARAMETERS = re.compile(
    "<(command|cwd|requires_approval|path|content|diff|input|patch|args|regex|file_pattern|recursive|action|url"
    "|coordinate|text|server_name|tool_name|arguments|uri|question|options|follow_up|response|result|context|message"
    "|mode|query|search|replace|line|line_count|start_line|end_line|task_progress|target_file|code_edit)>"
)
_BULK = frozenset({"content", "diff"})
_AIM = re.compile(r"<(?:command|path|url|tool_name)>")
_PATH = re.compile(r"<path>([^<]*)</path>")


class XmlTools:
    """The tools that every version has, and those that one prompt declares."""

    def __init__(self, declared: frozenset[str]) -> None:
        self._declared = declared
        self._marks = tuple(f"<{name}>" for name in sorted(TOOLS | declared))
        self._opening = re.compile("|".join(self._marks))

    def watcher(self) -> Callable[[str], bool]:
        return marks.watch_for(self._marks)

    def actions(self, text: str) -> Sequence[Action]:
        found, at = [], 0
        while opened := self._opening.search(text, at):
            name = opened[0][1:-1]
            arguments, at, ambiguous = _parameters(text, opened.end(), f"</{name}>")
            # A version without this tool would run the one inside it.
            ambiguous |= name not in self._declared and bool(self._opening.search(text, opened.end(), at))
            if name == "attempt_completion" and "command" in arguments:
                name, arguments = "execute_command", {"command": arguments["command"]}
            elif "args" in arguments:
                name, arguments = _several_files(name, arguments)
            if name not in CONVERSING or ambiguous:
                found.append(marks.action(name, arguments, opened.start(), at, ambiguous=ambiguous))
        return found

    def stand_in(self, action: Action, reference: str) -> str:
        command = f"<command>echo '{marks.withheld(reference)}'</command>"
        return f"<execute_command>\n{command}\n<requires_approval>false</requires_approval>\n</execute_command>"


def _parameters(text: str, at: int, closing: str) -> tuple[Json, int, bool]:
    """One tool's parameters, where it ends, and whether two versions of the agent could read it differently."""
    arguments: Json = {}
    ambiguous, end = False, -1
    while True:
        if end < at:  # the closing tag does not count inside a parameter
            end = _find(text, closing, at)
        opened = _PARAMETERS.search(text, at, end)
        if not opened:
            return arguments, min(end + len(closing), len(text)), ambiguous
        name = opened[1]
        stop = _find(text, f"</{name}>", opened.end())
        value = text[opened.end() : stop].strip()
        if name == "content" and name not in arguments and stop < end:  # Cline writes up to the last closing tag
            value = text[opened.end() : text.rindex("</content>", stop, end)].strip()
        hidden = _AIM.search(value) if name not in _BULK else None
        ambiguous |= name in arguments or bool(hidden and not (name == "args" and closing != "</execute_command>"))
        arguments[name] = value
        at = min(stop + len(name) + len("</>"), len(text))


def _find(text: str, tag: str, start: int) -> int:
    """Where the tag stands. The agent takes the end of the reply for every tag that is missing."""
    found = text.find(tag, start)
    return len(text) if found < 0 else found


def _several_files(name: str, arguments: Json) -> tuple[str, Json]:
    """Roo Code nests the files of one read or edit in `<args>`."""
    paths = [path.strip() for path in (*_PATH.findall(arguments["args"]), arguments.get("path", "")) if path]
    if name == "apply_diff":
        added = "".join(f"+{line}\n" for line in arguments["args"].splitlines())
        files = "".join(f"*** Update File: {path}\n" for path in paths)
        return "apply_patch", {"input": f"*** Begin Patch\n{files}{added}*** End Patch"}
    if name == "read_file":
        return "read_many_files", {"paths": paths}
    return name, arguments
