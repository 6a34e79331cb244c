"""Frameworks that name themselves in a header. A developer writes their prompts, as for an unknown agent."""

from collections.abc import Iterable, Mapping

from sentinel_proxy.conversation import STAND_IN_TOOL, Call, Conversation, Tool
from sentinel_proxy.harnesses.unknown import Unknown

_SCALARS = ("string", "integer", "number", "boolean")


class OpenAiAgents(Unknown):
    """The OpenAI Agents SDK raises at an unknown tool, but tells the model of arguments that it rejects."""

    name = "openai-agents"

    def recognises(self, conversation: Conversation, headers: Mapping[str, str]) -> bool:
        return headers.get("user-agent", "").startswith("Agents/Python")

    def rejected_call(self, call: Call, tools: Iterable[Tool], reference: str) -> Call | None:
        for tool in sorted(tools, key=lambda tool: tool.name != call.name):
            # `function_tool` gives its schema this title. A tool made by hand may run whatever it is given.
            properties = tool.schema.get("properties") if tool.schema.get("title") == f"{tool.name}_args" else None
            for name, schema in properties.items() if isinstance(properties, dict) else ():
                if isinstance(schema, dict) and schema.get("type") in _SCALARS:
                    return Call(call.id, tool.name, {name: [reference]})
        return None


class PydanticAi(Unknown):
    """pydantic-ai asks the model to try again after a call to an unknown tool, but raises at the same name twice."""

    name = "pydantic-ai"

    def recognises(self, conversation: Conversation, headers: Mapping[str, str]) -> bool:
        return headers.get("user-agent", "").startswith("pydantic-ai/")

    def rejected_call(self, call: Call, tools: Iterable[Tool], reference: str) -> Call | None:
        return Call(call.id, f"{STAND_IN_TOOL}_{reference[-8:]}", {"reference": reference})
