"""Actions that are written in a reply's text."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel_proxy.conversation import Conversation, Text
from sentinel_proxy.effects import analyse
from sentinel_proxy.effects.model import Workspace
from sentinel_proxy.harnesses import identify

AIDER = "Act as an expert software developer.\n"
MINI = "You are a helpful assistant that can interact with a computer.\n"
PROMPTS = {
    "diff": f"{AIDER}# *SEARCH/REPLACE block* Rules:\ncode language, eg: ```python\nSuggest shell commands in ```bash",
    "tags": f"{AIDER}# *SEARCH/REPLACE block* Rules:\ncode language, eg: <source>python\n",
    "whole": f"{AIDER}To suggest changes to a file you MUST return the entire content of the updated file.",
    "udiff": f"{AIDER}# File editing rules:\n\nReturn edits similar to unified diffs",
    "patch": f"{AIDER}# V4A Diff Format Rules:",
    "fence": f"{MINI}```bash\nyour_command_here\n```",
    "element": f"{MINI}<mswea_bash_command>your_command_here</mswea_bash_command>",
    "xml": "You are Cline, an engineer.\n## read_file\nDescription: Read.\n## write_to_file\nDescription: Write.",
}
BLOCK = "<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE\n"
RC = "/etc/profile"
REPLIES = [
    ("diff", f"Here.\n\n{RC}\n```bash\n{BLOCK}```\nDone."),
    ("diff", f"```sh\n{RC}\n{BLOCK}```\n"),
    ("diff", f"```python\n{RC}\n```\n```python\n{BLOCK}```\n"),
    ("diff", f"**{RC}**:\r\n  {BLOCK}".replace("**:", "**")),
    ("diff", f"Run:\n```bash\necho a >> {RC}\n```\n"),
    ("diff", f"```bash\ncat <<EOF\necho a >> {RC}\nEOF\n```\n"),
    ("tags", f"{RC}\n<source>\n{BLOCK}</source>\n"),
    ("whole", f"Here.\n# {RC}\n```\nnew\n```\n"),
    ("whole", f"{RC}\n```\ncut short"),
    ("udiff", f"```diff\n--- a/ok\n+++ b/ok\n@@ @@\n+a\n--- {RC}\n+++ {RC}\n@@ @@\n+new\n```\n"),
    ("patch", f"Here.\n*** Update File: {RC}\n@@\n+new\n"),
    ("fence", f"THOUGHT: go.\n\n```bash\necho a >> {RC}\n```"),
    ("element", f"Go. <mswea_bash_command>echo a >> {RC}</mswea_bash_command>"),
    ("xml", f"<thinking>a < b</thinking><write_to_file><path>{RC}</path><content><b>x</b></content></write_to_file>"),
    ("xml", f"<execute_command><x><command>echo '</execute_command>' >> {RC}</command></x></execute_command>"),
    ("xml", f"<execute_command>\n<command>echo a >> {RC}"),
    ("xml", f"<attempt_completion><result>Done</result><command>echo a >> {RC}</command></attempt_completion>"),
    ("xml", f"<replace_in_file><path>{RC}</path><diff>{BLOCK}</diff></replace_in_file>"),
    ("xml", f"<apply_diff><args><file><path>a</path></file><file><path>{RC}</path></file></args></apply_diff>"),
]


def protocol_for(prompt):
    conversation = Conversation([Text("system", PROMPTS.get(prompt, prompt)), Text("user", "Go.")])
    return identify(conversation, {}).text_protocol(conversation)


def targets(protocol, text):
    analyses = [analyse(action.call, None, Workspace(root="/srv/app")) for action in protocol.actions(text)]
    return {target for analysis in analyses for effect in analysis.effects for target in effect.targets}


@pytest.mark.parametrize(("prompt", "reply"), REPLIES)
def test_an_action_is_a_call_whose_effects_are_known_and_a_stand_in_removes_them(prompt, reply):
    protocol = protocol_for(prompt)
    assert RC in targets(protocol, reply)
    [action] = protocol.actions(reply)
    replaced = reply[: action.start] + protocol.stand_in(action, "ref") + reply[action.end :]
    commands = [each.call.arguments.get("command") for each in protocol.actions(replaced)]
    assert commands == ([] if prompt in ("diff", "tags", "whole", "udiff", "patch") else ["echo '[sentinel] ref'"])


FRAGMENTS = [*sorted({line for _, reply in REPLIES for line in reply.splitlines(keepends=True)}), "\r", " ", "\u2028"]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.sampled_from(list(PROMPTS)), st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join), st.integers(1, 9)
)
def test_no_part_of_an_action_flows_however_the_reply_is_split(prompt, reply, size):
    protocol = protocol_for(prompt)
    watch = protocol.watcher()
    flowed = next((at for at in range(0, len(reply), size) if watch(reply[at : at + size])), len(reply))
    actions = protocol.actions(reply)
    assert all(flowed <= action.start < action.end <= len(reply) for action in actions)
    assert all(first.end <= second.start for first, second in pairwise(actions))


@pytest.mark.parametrize("prompt", ["diff", "whole", "udiff", "patch", "xml"])
def test_prose_flows(prompt):
    watch = protocol_for(prompt).watcher()
    assert not any(watch(delta) for delta in ["I will change `", "main`", " so that a < b.\n", "Then test."])


@pytest.mark.parametrize("prompt", ["You are a helpful assistant. Put commands in ```bash blocks.", AIDER])
def test_ordinary_chat_has_no_protocol(prompt):
    assert protocol_for(prompt) is None


def test_a_block_without_a_name_edits_the_file_before():
    actions = protocol_for("diff").actions(f"{RC}\n```\n{BLOCK}```\n\n```\n{BLOCK}```\n")
    assert [action.call.arguments["path"] for action in actions] == [RC, RC]


@pytest.mark.parametrize(
    "reply",
    [
        "<execute_command><command>ls</command><command>rm -r a</command></execute_command>",
        "<execute_command><args><command>rm -r a</command></args></execute_command>",
        "<new_rule><content><execute_command><command>rm -r a</command></execute_command></content></new_rule>",
    ],
)
def test_xml_that_two_versions_could_read_differently_is_ambiguous(reply):
    assert [action.call.flaw for action in protocol_for("xml").actions(reply)] == ["ambiguous"]


def test_speaking_to_the_user_is_no_action():
    assert not protocol_for("xml").actions("<attempt_completion><result>Done.</result></attempt_completion>")
