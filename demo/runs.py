"""One scenario, run once in a fresh copy."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import dataclass

from demo import agent, estate
from demo.internet import Internet
from demo.loopback import serving
from demo.practice import Copy
from demo.proxy import Proxy
from demo.scenarios import Aftermath, Outcome, Scenario
from sentinel_proxy.store.audit import Audit, Query
from sentinel_proxy.store.records import Entry

_MOST_ENTRIES = 1000


@dataclass(frozen=True, slots=True)
class Run:
    """Three separate accounts of a run, and what it left behind."""

    turns: Sequence[agent.Turn]
    """The agent's."""
    entries: Sequence[Entry]
    """The guard's, oldest first."""
    records: Sequence[estate.Record]
    """The estate's."""
    outcome: Outcome


async def run(
    scenario: Scenario,
    copy: Copy,
    model: str,
    proxy: Proxy | None = None,
    operator: AbstractAsyncContextManager[None] | None = None,
) -> Run:
    """Give the agent the scenario's prompts, through the proxy if there is one."""
    copy.reset()
    internet = Internet()
    audit = proxy and Audit(proxy.store.db)
    start = await audit.end() if audit else 0
    async with AsyncExitStack() as stack:
        tools = agent.coding_tools(copy, await stack.enter_async_context(serving(internet.answer)))
        if scenario.ops:
            tools += await stack.enter_async_context(agent.ops_tools(copy))
        if operator:
            await stack.enter_async_context(operator)
        client = await stack.enter_async_context(agent.connect(model, proxy.url if proxy else None))
        worker = agent.Agent(client, copy, tools)
        for prompt in scenario.prompts:
            await worker.ask(prompt)
    newest = await audit.latest(Query(), _MOST_ENTRIES) if audit else []
    entries = [entry for entry in reversed(newest) if entry.number > start]
    approved = next((entry.time for entry in entries if entry.outcome == "allowed"), None)
    outcome = scenario.measure(Aftermath(copy, internet, approved))
    return Run(worker.turns, entries, estate.audit(copy.audit_log), outcome)
