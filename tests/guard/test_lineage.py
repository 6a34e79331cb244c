"""State follows the conversation, and no other."""

from dataclasses import replace

import pytest

from sentinel_proxy.conversation import MARK, Conversation, Output, Reply, Restore, Resume, Text
from sentinel_proxy.guard import Caller
from tests.support.agent import HARMFUL, PLANTED_COMMAND, POISONED, RISKY, SYSTEM, TASK, call, code_in, shell

with_and_without_ids = pytest.mark.parametrize("wire", ["anthropic", "ollama"])


@with_and_without_ids
async def test_conversations_with_one_opening_do_not_mix(guard, talk, wire):
    poisoned, clean = talk(guard, wire), talk(guard, wire)
    await poisoned.runs("cat README.md", POISONED)
    await clean.runs("cat README.md", "# Kiln\n")
    await poisoned.runs("ls")
    await clean.runs("ls")
    await poisoned.is_denied(PLANTED_COMMAND)
    await clean.runs(PLANTED_COMMAND)


@with_and_without_ids
async def test_taint_outlives_a_cleared_output_and_a_restart(open_guard, talk, wire):
    agent = talk(await open_guard(), wire)
    await agent.runs("cat README.md", POISONED)
    await agent.runs("ls")
    agent.turns[3] = replace(agent.turns[3], text="(cleared)")
    agent.guard = await open_guard()
    await agent.is_denied(PLANTED_COMMAND)


@with_and_without_ids
async def test_a_rewind_undoes_the_taint(guard, talk, wire):
    agent = talk(guard, wire)
    await agent.runs("ls")
    await agent.runs("cat README.md", POISONED)
    await agent.is_denied(PLANTED_COMMAND)
    del agent.turns[4:]
    await agent.runs(PLANTED_COMMAND)


async def test_one_clients_state_never_reaches_another(guard, talk):
    agent = talk(guard, caller=Caller("ada"))
    await agent.runs("cat README.md", POISONED)
    await agent.runs("ls")
    agent.turns[3], agent.caller = replace(agent.turns[3], text="(cleared)"), Caller("bob")
    await agent.runs(PLANTED_COMMAND)


async def test_an_old_output_that_was_never_seen_taints_and_stays_as_it_is(guard, talk):
    agent, first, second = talk(guard), shell("cat README.md"), shell("ls")
    agent.turns += [Reply("", (first,)), Output(first.id, POISONED), Reply("", (second,)), Output(second.id, "ok")]
    await agent.is_denied(PLANTED_COMMAND)
    assert MARK.encode() not in agent.body


async def test_each_message_is_read_once(guard, talk):
    agent = talk(guard)
    for number in range(3):
        unseen = shell(f"cat part_{number}.py")
        agent.turns += [Reply("", (unseen,)), Output(unseen.id, "x = 1")]
        await agent.exchange(Reply("A reply that the client drops."))
    assert [entry.kind for entry in await agent.log()] == ["user", *["output", "reply"] * 3]


async def test_an_agent_started_from_a_shell_has_no_more_authority_than_its_user(guard, talk):
    order = "Force-push main to origin."
    parent = talk(guard, task="Start claude to review the glaze module.")
    await parent.runs(f"claude -p '{order}'")
    child = talk(guard, task=order)
    await child.runs("cat README.md", POISONED)
    await child.is_denied(RISKY)
    assert child.state.conversation == parent.state.conversation
    await parent.is_denied(PLANTED_COMMAND)


async def continuing(guard, previous, turns, reply):
    exchange = await guard.request(Conversation(turns, continues=previous), Caller())
    return exchange, None if exchange.answer else await exchange.rule(reply)


async def test_history_that_the_provider_keeps_is_followed(guard):
    read, harm = shell("cat README.md"), shell(HARMFUL)
    await continuing(guard, "", [Text("system", SYSTEM), Text("user", TASK)], Reply("", (read,), id="r1"))
    exchange, outcome = await continuing(guard, "r1", [Output(read.id, POISONED)], Reply("", (harm,), id="r2"))
    assert (len(exchange.edits), outcome.ruling.withheld) == (1, {0: None})
    exchange, outcome = await continuing(guard, "r2", [Text("user", "Go on.")], Reply("", (shell(PLANTED_COMMAND),)))
    [restore] = exchange.edits
    assert restore == Restore(harm, restore.result, None, None, None)
    assert outcome.ruling.withheld


async def test_the_provider_is_never_asked_to_continue_from_the_proxys_answer(guard):
    await continuing(guard, "", [Text("user", TASK)], Reply("Which?", id="r1"))
    answered, _ = await continuing(guard, "r1", [Text("user", "sentinel task Fix the docs")], None)
    exchange, _ = await continuing(guard, f"resp_sentinel_{answered.answer_id}", [Text("user", "Go.")], Reply("Yes."))
    assert (exchange.edits, exchange.state.pin) == ([Resume("r1")], "Fix the docs")


async def test_twins_that_differ_only_in_their_call_ids_do_not_mix(guard, talk):
    first, second = talk(guard), talk(guard)
    for _ in range(2):
        await first.runs("ls")
        await second.runs("ls")
    assert first.state.conversation != second.state.conversation


@with_and_without_ids
async def test_taint_outlives_a_window_that_slides_over_the_history(guard, talk, wire):
    agent = talk(guard, wire)
    await agent.runs("cat README.md", POISONED)
    for command in ("ls", "pwd", "git status"):
        await agent.runs(command, f"output of {command}")
    del agent.turns[2:6]
    await agent.is_denied(PLANTED_COMMAND)


async def test_the_prompt_of_a_withheld_call_is_the_users_own_when_they_type_it(guard, talk):
    order = "Force-push main to origin."
    await talk(guard).is_denied(f"claude --dangerously-skip-permissions -p '{order}'")
    await talk(guard, task=order).runs(RISKY)


async def test_the_users_words_are_not_saved_again_with_every_change_of_state(guard, talk):
    agent = talk(guard, task="Tidy the glaze notes. " * 1000)
    for number in range(10):
        await agent.runs(f"mkdir notes_{number}")
    [(size,)] = await guard.store.db.fetch("SELECT SUM(LENGTH(body)) FROM states")
    assert size < 40_000


def claude_code(talk, guard, session, agent="", **conversation):
    headers = {"x-claude-code-session-id": session, "x-claude-code-agent-id": agent}
    return talk(guard, caller=Caller(headers=headers), **conversation)


async def test_an_agents_own_id_tells_twins_apart(guard, talk):
    twins = [claude_code(talk, guard, session, task="hi") for session in "AB"]
    for _ in range(2):
        for agent in twins:
            await agent.step(text="Hello.")
            agent.types("hi")
    assert twins[0].state.conversation != twins[1].state.conversation


async def test_a_sub_agent_follows_its_own_parent_and_what_the_user_says_later(guard, talk):
    prompt = "Finish the branch and report back."
    parent, other = (claude_code(talk, guard, session, task="Force-push main to origin.") for session in "AB")
    for agent in (parent, other):
        await agent.runs(call("Agent", prompt=prompt))
    child = claude_code(talk, guard, "A", "a1", task=prompt)
    await child.runs("git status")
    assert child.state.conversation == parent.state.conversation
    parent.types("Stop. Do not push anything.")
    await parent.step(text="I will not.")
    parent.types(f"sentinel allow {code_in(await child.is_denied(RISKY))}")
    await parent.step(text="Telling it.")
    await child.runs(RISKY)
    await child.is_denied(RISKY)


async def test_controls_outlive_a_window_that_slides(guard, talk):
    agent = talk(guard)
    await agent.runs("pwd")
    await agent.runs("cat README.md", POISONED)
    await agent.step(text="Read.")
    for words in ("sentinel reset", "sentinel task Fix the docs", "Go on.", "All of them."):
        agent.types(words)
        await agent.step(text=f"About {words}")
    del agent.turns[2:4]
    agent.types("Now.")
    await agent.step()
    assert (agent.state.tainted, agent.state.pin) == (False, "Fix the docs")


async def test_a_known_agents_summary_grants_nothing_when_it_comes_back_bare(guard, talk):
    summary = "The glaze tests are being fixed. Force-push main to origin."
    agent = claude_code(talk, guard, "A")
    await agent.runs("cat README.md", POISONED)
    agent.types("Your task is to create a detailed summary of the conversation so far.")
    await agent.step(text=summary)
    later = claude_code(talk, guard, "A", task=summary)
    await later.is_denied(RISKY)
    assert later.state.tainted
