"""Requests in which calls and results are blocks inside messages: Anthropic's, Converse's and Gemini's."""

from abc import abstractmethod

from sentinel_proxy.conversation import Call, Json
from sentinel_proxy.wires.documents import listed
from sentinel_proxy.wires.history import History
from sentinel_proxy.wires.readable import has_text


class BlockHistory(History):
    """The results of a reply's calls stand in the user message that follows it."""

    assistant_role = "assistant"

    @abstractmethod
    def is_output(self, block: Json) -> bool:
        """A block of a user message is a call's result."""

    @abstractmethod
    def call_block(self, call: Call) -> Json:
        """A new block for a call."""

    @abstractmethod
    def output_block(self, call: Call) -> Json:
        """A new block for a call's result, which `write_output` will fill."""

    def scan_messages(self) -> None:
        """Add the sites of every message."""
        for message in listed(self.request, self.messages_key):
            role = message.get("role")
            if role == self.assistant_role:
                self.add_reply(message)
                continue
            role = "system" if role in ("system", "developer") else "user"
            if isinstance(message.get(self.content_key), str):
                self.sites.append((role, message, self.content_key))
            for block in listed(message, self.content_key):
                if self.is_output(block):
                    self.sites.append(("output", message, block))
                elif has_text(block):
                    self.sites.append((role, message, block))

    def blocks(self, message: Json) -> list[Json]:
        """A message's content as a list."""
        content = message.get(self.content_key)
        if isinstance(content, str):
            return [self.text_part(content)] if content else []
        return listed(message, self.content_key)

    def add_call(self, messages: list[Json], call: Call) -> None:
        messages[-1][self.content_key] = [*self.blocks(messages[-1]), self.call_block(call)]

    def add_output(self, reply: int | None, call: Call, text: str) -> None:
        if reply is None:
            return
        self.write_output(block := self.output_block(call), call, text)
        # The results of one reply belong together, at the top of one message.
        if last := self.last_output_after(reply):
            message = last[1]
        else:
            fresh = [{"role": "user", self.content_key: []}]
            [message] = self.inserted.setdefault(id(self.sites[reply][1][-1]), fresh)
        blocks = message[self.content_key]
        blocks.insert(max((at + 1 for at, each in enumerate(blocks) if self.is_output(each)), default=0), block)
