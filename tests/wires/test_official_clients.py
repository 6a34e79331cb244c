"""What the providers' own SDKs make of denials, keep-alives, answers and errors."""

import io

import anthropic
import botocore.awsrequest
import botocore.config
import botocore.exceptions
import botocore.session
import httpx2
import openai
import orjson
import pytest
import urllib3
from google import genai

from sentinel_proxy import wires
from sentinel_proxy.conversation import Reply, Ruling
from tests.support.formats import FORMATS
from tests.support.gates import HARMFUL, HARMLESS, NOTICE, STAND_IN, request_for

URL = "http://provider.invalid"
USER = [{"role": "user", "content": "Hi"}]
ERRORS = (anthropic.APIError, openai.APIError, genai.errors.APIError, botocore.exceptions.ClientError)


def canned(answer):
    """A client that gets this answer, with no socket."""
    headers = {"content-type": answer.content_type}
    response = httpx2.Response(answer.status, headers=headers, content=b"".join(answer.chunks))
    return httpx2.Client(transport=httpx2.MockTransport(lambda _: response))


def with_anthropic(answer, stream):
    api = anthropic.Anthropic(api_key="dummy", base_url=URL, http_client=canned(answer), max_retries=0).messages
    asked = {"model": "mock", "max_tokens": 9, "messages": USER}
    if stream:
        with api.stream(**asked) as events:
            message = events.get_final_message()
    else:
        message = api.create(**asked)
    calls = [(block.id, block.name, block.input) for block in message.content if block.type == "tool_use"]
    assert (message.stop_reason == "tool_use") == bool(calls)
    [text] = [block.text for block in message.content if block.type == "text"]
    return text, calls


def with_chat(answer, stream):
    api = openai.OpenAI(api_key="dummy", base_url=URL, http_client=canned(answer), max_retries=0).chat.completions
    if stream:
        with api.stream(model="mock", messages=USER) as events:
            [choice] = events.get_final_completion().choices
    else:
        [choice] = api.create(model="mock", messages=USER).choices
    calls = [(c.id, c.function.name, orjson.loads(c.function.arguments)) for c in choice.message.tool_calls or ()]
    assert (choice.finish_reason == "tool_calls") == bool(calls)
    return choice.message.content, calls


def with_responses(answer, stream):
    api = openai.OpenAI(api_key="dummy", base_url=URL, http_client=canned(answer), max_retries=0).responses
    if stream:
        with api.stream(model="mock", input="Hi") as stream_:
            events, response = list(stream_), stream_.get_final_response()
        done = [event.item.id for event in events if event.type == "response.output_item.done"]
        assert done == [item.id for item in response.output]
        assert "".join(e.delta for e in events if e.type == "response.output_text.delta") == response.output_text
        assert [e.text for e in events if e.type == "response.output_text.done"] == [response.output_text]
        numbers = [event.sequence_number for event in events if event.type != "keepalive"]
        assert numbers == list(range(len(numbers)))
    else:
        response = api.create(model="mock", input="Hi")
    calls = [(i.call_id, i.name, orjson.loads(i.arguments)) for i in response.output if i.type == "function_call"]
    return response.output_text, calls


def with_gemini(answer, stream):
    client = genai.Client(api_key="dummy", http_options={"base_url": URL, "httpx_client": canned(answer)})
    asked = {"model": "mock", "contents": "Hi"}
    chunks = (
        list(client.models.generate_content_stream(**asked)) if stream else [client.models.generate_content(**asked)]
    )
    assert chunks[-1].candidates[0].finish_reason == "STOP"
    parts = [part for chunk in chunks for part in chunk.parts or ()]
    calls = [part for part in parts if part.function_call]
    assert all(part.thought_signature for part in calls[:1])
    functions = [(part.function_call.id, part.function_call.name, part.function_call.args) for part in calls]
    return "".join(part.text or "" for part in parts), functions


AWS = botocore.session.Session()


def with_converse(answer, stream):
    keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
    config = botocore.config.Config(retries={"total_max_attempts": 1})
    client = AWS.create_client("bedrock-runtime", "us-east-1", endpoint_url=URL, config=config, **keys)
    raw = urllib3.HTTPResponse(io.BytesIO(b"".join(answer.chunks)), preload_content=False)
    client.meta.events.register("before-send", lambda **_: botocore.awsrequest.AWSResponse(URL, answer.status, {}, raw))
    if stream:
        blocks = []
        for event in client.converse_stream(modelId="mock")["stream"]:
            [(kind, body)] = event.items()
            if body.get("contentBlockIndex") == len(blocks):
                blocks.append({"text": "", "input": "", **body.get("start", {})})
            if kind == "contentBlockDelta":
                [(key, piece)] = body["delta"].get("toolUse", body["delta"]).items()
                blocks[body["contentBlockIndex"]][key] += piece
            if kind == "messageStop":
                stop = body["stopReason"]
        uses = [block["toolUse"] | {"input": orjson.loads(block["input"])} for block in blocks if "toolUse" in block]
    else:
        response = client.converse(modelId="mock")
        blocks, stop = response["output"]["message"]["content"], response["stopReason"]
        uses = [block["toolUse"] for block in blocks if "toolUse" in block]
    assert (stop == "tool_use") == bool(uses)
    return blocks[0]["text"], [(use["toolUseId"], use["name"], use["input"]) for use in uses]


CLIENTS = {
    "anthropic": with_anthropic,
    "chat": with_chat,
    "responses": with_responses,
    "gemini": with_gemini,
    "converse": with_converse,
}
every_client = pytest.mark.parametrize("name", CLIENTS)
both_ways = pytest.mark.parametrize("stream", [True, False])


def held(name, reply, stream):
    """A gate that awaits its ruling, and what has left it, with a keep-alive after every event."""
    gate, out = request_for(name, stream).gate(), []
    for chunk in FORMATS[name].response(reply, stream):
        out += gate.feed(chunk) + gate.keep_alive()
    return gate, out + gate.end() + gate.keep_alive()


@every_client
@both_ways
@pytest.mark.parametrize(
    ("text", "calls", "withheld", "arrive"),
    [
        ("Let me do that.", (HARMFUL, HARMLESS), {0: STAND_IN}, (STAND_IN, HARMLESS)),
        ("", (HARMFUL, HARMLESS), {0: None}, (HARMLESS,)),
        ("", (HARMFUL,), {0: None}, ()),
        ("Nothing to run.", (), {}, ()),
    ],
)
def test_a_denial_is_a_valid_reply(name, stream, text, calls, withheld, arrive):
    gate, out = held(name, Reply(text, calls), stream)
    answer = wires.Answer(200, FORMATS[name].content_type(stream), out + gate.release(Ruling(withheld, NOTICE)))
    assert CLIENTS[name](answer, stream) == (text + NOTICE, [(call.id, call.name, call.arguments) for call in arrive])


@every_client
@both_ways
def test_the_proxys_own_answer_is_a_valid_reply(name, stream):
    assert CLIENTS[name](request_for(name, stream).answer("[sentinel] Fine.", "a1"), stream) == ("[sentinel] Fine.", [])


@every_client
def test_an_aborted_stream_raises_with_the_message(name):
    gate, out = held(name, Reply("Let me do that.", (HARMFUL,)), True)
    with pytest.raises(ERRORS, match="It broke"):
        CLIENTS[name](wires.Answer(200, FORMATS[name].stream_type, out + gate.abort("It broke.")), True)


@every_client
def test_a_refusal_raises_with_the_message(name):
    with pytest.raises(ERRORS, match="Too large"):
        CLIENTS[name](wires.error(FORMATS[name].path(False), 413, "Too large."), False)
