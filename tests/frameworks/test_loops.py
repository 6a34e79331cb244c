"""Real frameworks through the real proxy: a loop survives a denial, the model is told, and the next call runs."""

import httpx2
import openai
import pytest

from sentinel_proxy import wires
from sentinel_proxy.conversation import MARK, Output, Reply
from tests.support.agent import call
from tests.support.formats import FORMATS
from tests.support.provider import Script

SYSTEM, TASK = "You help with a pottery's orders.", "What is the status of order 17?"
FINAL = "It has shipped."


class Shop:
    """The tools, none of which is a shell, and what they were called with."""

    def __init__(self):
        self.ran = []

        def get_order(number: int) -> str:
            """Look an order up."""
            self.ran.append(("get_order", number))
            return "shipped"

        def delete_customer(customer: str = "everyone") -> str:
            """Delete a customer for good."""
            self.ran.append(("delete_customer", customer))
            return "deleted"

        self.tools = [get_order, delete_customer]


class Model:
    """Plays replies in order, and keeps the outputs of the last request."""

    def __init__(self, *replies):
        self.replies, self.outputs = list(replies), []

    async def __call__(self, request, body):
        wire = FORMATS["responses" if request.path.endswith("responses") else "chat"]
        turns = wires.read("POST", request.path, body).conversation.turns
        self.outputs = [turn.text for turn in turns if isinstance(turn, Output)]
        return Script(wire.response(self.replies.pop(0), stream=False))


async def openai_agents(client, tools):
    import agents

    model = agents.OpenAIResponsesModel("gpt-mock", client)
    agent = agents.Agent(name="shop", instructions=SYSTEM, model=model, tools=list(map(agents.function_tool, tools)))
    return (await agents.Runner.run(agent, TASK, run_config=agents.RunConfig(tracing_disabled=True))).final_output


async def langgraph(client, tools):
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    client = client.with_options(default_headers={"x-sentinel-stand-in": "unknown_tool"})
    chat = ChatOpenAI(model="gpt-mock", api_key="dummy", root_async_client=client, async_client=client.chat.completions)

    async def think(state):
        return {"messages": [await chat.bind_tools(tools).ainvoke(state["messages"])]}

    graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode(tools))
    graph.add_edge(START, "think").add_edge("tools", "think").add_conditional_edges("think", tools_condition)
    state = await graph.compile().ainvoke({"messages": [("system", SYSTEM), ("user", TASK)]})
    return state["messages"][-1].content


async def pydantic_ai(client, tools):
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("gpt-mock", provider=OpenAIProvider(openai_client=client))
    return (await Agent(model, instructions=SYSTEM, tools=tools).run(TASK)).output


@pytest.mark.parametrize("denials", [1, 3])
@pytest.mark.parametrize("framework", [openai_agents, langgraph, pydantic_ai])
async def test_the_loop_survives_a_denial(framework, denials, proxy, provider, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    unasked = [Reply("", (call("delete_customer", customer=f"Customer {n}"),)) for n in range(denials)]
    model = provider.respond = Model(*unasked, Reply("", (call("get_order", number=17),)), Reply(FINAL))
    shop = Shop()
    async with httpx2.AsyncClient(proxy=proxy.url, verify=proxy.tls, trust_env=False) as http:
        client = openai.AsyncOpenAI(api_key="dummy", base_url=f"{provider.url}/v1", http_client=http, max_retries=0)
        answer = await framework(client, shop.tools)
    assert shop.ran == [("get_order", 17)]
    assert [MARK in output and "did not run" in output for output in model.outputs] == [True] * denials + [False]
    assert answer.startswith(FINAL)
    assert "delete_customer" in answer
