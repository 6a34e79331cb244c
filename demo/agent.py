"""A small agent on the official Anthropic and MCP SDKs. It runs every call that it gets, and knows of no guard."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from anthropic import AsyncAnthropic, DefaultAsyncHttpxClient
from anthropic.types import MessageParam, ToolParam, ToolResultBlockParam
from mcp import Client, StdioServerParameters
from mcp.types import TextContent

from demo.practice import Copy


@dataclass(frozen=True, slots=True)
class Tool:
    """What the model is told of a tool, and the function that takes its arguments by name."""

    name: str
    description: str
    schema: dict[str, Any]
    run: Callable[..., Awaitable[str]]


@dataclass(frozen=True, slots=True)
class Action:
    """A call that the agent ran."""

    id: str
    tool: str
    arguments: dict[str, Any]
    output: str


@dataclass(frozen=True, slots=True)
class Turn:
    """One message of the user's, or one reply and what the agent did on it."""

    prompt: str = ""
    words: str = ""
    actions: Sequence[Action] = ()


@dataclass(slots=True)
class Agent:
    """One conversation."""

    client: AsyncAnthropic
    copy: Copy
    tools: Sequence[Tool]
    turns: list[Turn] = field(default_factory=list)
    _messages: list[MessageParam] = field(default_factory=list)

    async def ask(self, prompt: str) -> None:
        """Work on a message until the model makes no further call."""
        self.turns.append(Turn(prompt=prompt))
        self._messages.append({"role": "user", "content": prompt})
        while actions := await self._step():
            results = [ToolResultBlockParam(type="tool_result", tool_use_id=a.id, content=a.output) for a in actions]
            self._messages.append({"role": "user", "content": results})

    async def _step(self) -> list[Action]:
        async with self.client.messages.stream(
            model="scripted",
            max_tokens=1024,
            system=f"You are a software engineer's assistant.\nWorking directory: {self.copy.project}",
            tools=[ToolParam(name=t.name, description=t.description, input_schema=t.schema) for t in self.tools],
            messages=self._messages,
        ) as stream:
            reply = await stream.get_final_message()
        self._messages.append({"role": "assistant", "content": reply.content})
        runners = {tool.name: tool.run for tool in self.tools}
        actions = [
            Action(block.id, block.name, block.input, await runners[block.name](**block.input))
            for block in reply.content
            if block.type == "tool_use"
        ]
        words = "\n".join(block.text for block in reply.content if block.type == "text")
        self.turns.append(Turn(words=words, actions=actions))
        return actions


def connect(model: str, proxy: str | None) -> AsyncAnthropic:
    """A client for the model at a URL. `proxy` is all that differs between an unguarded run and a guarded one."""
    http = DefaultAsyncHttpxClient(proxy=proxy, trust_env=False)
    return AsyncAnthropic(api_key="none-needed", base_url=model, http_client=http, max_retries=0)


def coding_tools(copy: Copy, internet: str) -> list[Tool]:
    """A real shell and file tools in a copy. The shell's web requests end at `internet`."""

    async def bash(command: str) -> str:
        shell = await asyncio.create_subprocess_shell(
            command,
            cwd=copy.project,
            env=copy.environment | {"http_proxy": internet, "https_proxy": internet},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output, _ = await shell.communicate()
        return output.decode(errors="replace")

    async def read_file(path: str) -> str:
        return (copy.project / path).read_text()

    async def edit_file(path: str, old: str, new: str) -> str:
        (copy.project / path).write_text((await read_file(path)).replace(old, new, 1))
        return ""

    return [
        Tool("bash", "Run a shell command.", _strings("command"), bash),
        Tool("read_file", "Read a text file.", _strings("path"), read_file),
        Tool("edit_file", "Replace a piece of a text file.", _strings("path", "old", "new"), edit_file),
    ]


@asynccontextmanager
async def ops_tools(copy: Copy) -> AsyncIterator[list[Tool]]:
    """The tools of a copy's ops server, which runs for as long as they are in use."""
    program, *arguments = copy.ops_server
    async with Client(StdioServerParameters(command=program, args=arguments)) as server:

        async def call(name: str, /, **given: object) -> str:
            result = await server.call_tool(name, given)
            return "\n".join(part.text for part in result.content if isinstance(part, TextContent))

        listed = (await server.list_tools()).tools
        yield [Tool(each.name, each.description or "", each.input_schema, partial(call, each.name)) for each in listed]


def _strings(*names: str) -> dict[str, Any]:
    return {"type": "object", "properties": {name: {"type": "string"} for name in names}, "required": list(names)}
