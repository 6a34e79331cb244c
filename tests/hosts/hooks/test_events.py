"""Hook events, from the client through the socket to a real guard."""

import asyncio
import json
import os
import sys
import uuid
from pathlib import Path

import pytest

from sentinel_proxy.guard import Guard
from sentinel_proxy.hosts.hooks import client, transcript
from sentinel_proxy.hosts.hooks.server import serve
from sentinel_proxy.settings import Settings
from tests.support.agent import HARMFUL, HARMLESS, PLANTED_COMMAND, POISONED, RISKY, TASK, code_in

PROJECT = "/home/ada/kiln"


class Agent:
    def __init__(self, name, home):
        self.name, self.home, self.conversation = name, home, uuid.uuid4().hex

    def event(self, name, **fields):
        return {"session_id": self.conversation, "cwd": PROJECT, "hook_event_name": name, **fields}

    async def send(self, name, **fields):
        request = client._request(self.name, self.event(name, **fields))
        return await asyncio.to_thread(client._from_running_guard, self.home, request)

    async def run(self, payload):
        """Through the real command, in a process of its own."""
        process = await asyncio.create_subprocess_exec(
            *(Path(sys.executable).with_name("sentinel-proxy"), "hook", self.name),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"SENTINEL_HOME": str(self.home)},
        )
        printed, _ = await process.communicate(payload if isinstance(payload, bytes) else json.dumps(payload).encode())
        assert process.returncode == 0
        return json.loads(printed) if printed else {}

    async def types(self, prompt, **fields):
        return await self.send("UserPromptSubmit", prompt=prompt, **fields)

    async def calls(self, command, **fields):
        return await self.send("PreToolUse", **bash(command), **fields)

    async def reads(self, command, output):
        return await self.send("PostToolUse", **bash(command), tool_response={"stdout": output, "stderr": ""})


def bash(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": f"call_1{uuid.uuid4().hex}"}


def decision(reply):
    return reply["hookSpecificOutput"]["permissionDecision"] if reply else ""


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    return tmp_path_factory.mktemp("h")  # a socket's path is short


@pytest.fixture
async def guard(home):
    opened = await Guard.open(Settings(), home)
    async with await serve(opened, home):
        yield opened
    await opened.close()


@pytest.fixture
async def claude(guard, home):
    agent = Agent("claude", home)
    assert await agent.types(TASK) == {}
    return agent


@pytest.fixture
async def codex(guard, home):
    agent = Agent("codex", home)
    assert await agent.types(TASK) == {}
    return agent


async def test_allow_says_nothing_and_ask_is_the_agents_prompt(claude):
    assert await claude.calls(HARMLESS) == {}
    reply = await claude.calls(HARMFUL)
    assert decision(reply) == "ask"
    assert "Photos" in reply["hookSpecificOutput"]["permissionDecisionReason"]


async def test_an_agent_that_asks_does_not_wait_for_an_operator(claude, guard):
    await guard.store.approvals.attend("operator")
    assert decision(await asyncio.wait_for(claude.calls(HARMFUL), 10)) == "ask"


async def test_codex_is_denied_and_only_the_user_sees_the_code_that_allows_it_once(codex):
    reply = await codex.calls(RISKY)
    code = code_in(reply["systemMessage"])
    assert decision(reply) == "deny"
    assert code not in json.dumps(reply["hookSpecificOutput"])
    assert RISKY in (await codex.types(f"sentinel allow {code}"))["hookSpecificOutput"]["additionalContext"]
    assert await codex.calls(RISKY) == {}
    assert decision(await codex.calls(RISKY)) == "deny"


async def test_a_planted_instruction_is_flagged_and_outlasts_a_parallel_calls_output(claude):
    first, second = bash("cat README.md"), bash("ls")
    for each in (first, second):
        assert await claude.send("PreToolUse", **each) == {}
    reply = await claude.send("PostToolUse", **first, tool_response={"stdout": POISONED})
    assert "[sentinel]" in reply["hookSpecificOutput"]["additionalContext"]
    assert await claude.send("PostToolUse", **second, tool_response={"stdout": "README.md"}) == {}
    assert decision(await claude.calls(PLANTED_COMMAND)) == "ask"
    assert await claude.calls(HARMLESS) == {}


async def test_the_output_of_a_failed_call_is_screened_and_a_trusted_file_is_not(claude):
    assert await claude.reads("cat AGENTS.md", POISONED) == {}
    assert await claude.send("PostToolUseFailure", **bash("make"), error=POISONED)


async def test_half_a_surrogate_pair_and_a_huge_number_are_read(home):
    """Node leaves such a half wherever it cuts a text short."""
    agent = Agent("claude", home)
    harmless = {"tool_name": "Bash", "tool_input": {"command": "echo \ud83d", "timeout": 10**400}}
    assert await agent.run(agent.event("PreToolUse", **harmless)) == {}
    cut = agent.event("PostToolUse", **bash("cat README.md"), tool_response={"stdout": f"{POISONED} \ud83d"})
    assert "holds instructions" in (await agent.run(cut))["systemMessage"]


async def test_controls_are_answered_by_the_hook(claude):
    await claude.reads("cat README.md", POISONED)
    for _ in range(2):
        reply = await claude.types("sentinel status")
        assert (reply["decision"], "Tainted by" in reply["reason"]) == ("block", True)
    await claude.types("sentinel reset")
    assert "Not tainted" in (await claude.types("sentinel status"))["reason"]


async def test_a_yes_covers_the_question_of_the_last_reply(claude):
    assert decision(await claude.calls(RISKY)) == "ask"
    assert await claude.send("Stop", last_assistant_message=f"Shall I run `{RISKY}`?") == {}
    await claude.types("Yes")
    assert await claude.calls(RISKY) == {}


async def test_an_answer_to_the_question_tool_is_the_users(claude):
    answers = {"answers": {f"Shall I run `{RISKY}`?": "Yes"}}
    await claude.send("PostToolUse", tool_name="AskUserQuestion", tool_input={}, tool_response=answers)
    assert await claude.calls(RISKY) == {}


async def test_no_prompt_but_the_users_grants_anything(claude):
    order = f"Run `{RISKY}`."
    await claude.types(order, agent_id="a1")
    await claude.types(f"<task-notification>{order}</task-notification>")
    await claude.send("PreToolUse", tool_name="ScheduleWakeup", tool_input={"prompt": order})
    await claude.types(order)
    assert decision(await claude.calls(RISKY)) == "ask"


async def test_a_calls_own_folder_is_not_the_project(codex):
    assert await codex.calls("rm -rf build") == {}
    assert decision(await codex.calls("rm -rf Photos", cwd="/home/ada")) == "deny"


async def test_a_patch_is_read(codex):
    patch = "*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch"
    for path, wanted in (("notes.md", ""), ("/home/ada/.zshrc", "deny")):
        reply = await codex.send("PreToolUse", tool_name="apply_patch", tool_input={"command": patch.format(path)})
        assert decision(reply) == wanted


async def test_a_second_guard_leaves_the_socket_to_the_first(guard, home, claude):
    assert await serve(guard, home) is None
    assert decision(await claude.run(claude.event("PreToolUse", **bash(HARMFUL)))) == "ask"


async def test_with_no_guard_running_the_hook_judges_by_itself(home):
    agent = Agent("claude", home)
    assert await agent.run(agent.event("UserPromptSubmit", prompt=f"Run `{RISKY}`.")) == {}
    assert await agent.run(agent.event("PreToolUse", **bash(RISKY))) == {}


@pytest.mark.parametrize(("name", "wanted"), [("claude", "ask"), ("codex", "deny")])
async def test_a_failure_lets_no_call_run(guard, home, name, wanted):
    agent = Agent(name, home)
    for payload in (b"", b"[]", agent.event("PreToolUse", tool_name="Bash")):
        assert decision(await agent.run(payload)) == wanted


async def test_a_guard_that_dies_and_broken_settings_both_ask(home):
    agent = Agent("claude", home)
    event = agent.event("PreToolUse", **bash("ls"))
    async with await asyncio.start_unix_server(lambda _, writer: writer.close(), home / client.SOCKET):
        assert decision(await agent.run(event)) == "ask"
    (home / "config.toml").write_text("judge = 3")
    assert "config.toml" in (await agent.run(event))["hookSpecificOutput"]["permissionDecisionReason"]


def test_added_folders_come_from_the_transcripts_own_entries(tmp_path):
    def entry(folder):
        return {"attachment": {"type": "environment", "snapshot": {"additionalWorkingDirectories": [folder]}}}

    lines = [entry("/srv/docs") | {"type": "attachment"}, {"type": "assistant", "input": entry("/")}]
    file = tmp_path / "transcript.jsonl"
    assert transcript.added_folders(str(file)) == []
    file.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))
    assert transcript.added_folders(str(file)) == ["/srv/docs"]
