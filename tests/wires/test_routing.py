import gzip

import orjson
import pytest

from sentinel_proxy import wires
from sentinel_proxy.conversation import Text
from sentinel_proxy.errors import LimitError, UnreadableError, UnspokenError
from sentinel_proxy.wires import routing
from tests.support.formats import FORMATS

TOOLS = [{"name": "bash", "input_schema": {}}]


def body_of(name):
    return FORMATS[name].request([Text("user", "Hi")])


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("anthropic", "/api/anthropic/v1/messages?beta=true"),
        ("invoke", "/v1/projects/p/locations/l/publishers/anthropic/models/claude:streamRawPredict"),
        ("chat", "/v1/projects/p/locations/l/publishers/mistralai/models/large:rawPredict"),
        ("chat", "/model/openai.gpt-oss/invoke"),
        ("converse", "/model/amazon.nova/invoke"),
        ("converse", "/bedrock/model/arn%3Aaws%3Aprofile%2Fx/converse"),
        ("chat", "/openai/deployments/gpt/chat/completions?api-version=1"),
        ("chat", "/v1/agents/completions"),
        ("chat", "//v1/Chat/%63ompletions/"),
        ("responses", "/backend-api/codex/responses"),
        ("responses", "/v1/chat/completions"),
        ("gemini", "/v1/projects/p/locations/l/publishers/google/models/g%3AgenerateContent"),
    ],
)
def test_known_paths(name, path):
    assert wires.is_model_path("POST", path)
    assert wires.may_be_model("POST", path, "text/plain")
    assert wires.read("POST", path, body_of(name)).wire == FORMATS[name].wire


@pytest.mark.parametrize("name", ["anthropic", "chat", "responses", "gemini", "code-assist", "converse"])
def test_on_an_unknown_path_the_shape_decides(name):
    assert not wires.is_model_path("POST", "/llm")
    assert wires.may_be_model("POST", "/llm", "application/json; charset=utf-8")
    assert wires.read("POST", "/llm", body_of(name)).wire == FORMATS[name].wire


@pytest.mark.parametrize(
    ("path", "document"),
    [
        ("/v1/embeddings", {"model": "m", "input": ["text"]}),
        ("/api/channels/7/messages", {"text": "hello"}),
        ("/v1/messages", {"to": "+1555", "text": "hello"}),
        ("/forms/7/responses", {"answers": [1]}),
        ("/api/chat", {"messages": [{"role": "user", "parts": []}]}),
        ("/model/amazon.titan/invoke", {"inputText": "hello"}),
        ("/shed", {"model": "workbench", "tools": ["hammer"]}),
        ("/mcp", {"jsonrpc": "2.0", "result": {"tools": TOOLS}}),
        ("/v1/messages/batches", {"requests": [{"params": {"messages": []}}]}),
        ("/v1/tokenize", {"prompt": "hello", "tools": TOOLS}),
        ("/list", [1, 2]),
        ("/traces", {"inputs": {"model": "m", "tools": TOOLS}}),
        ("/v1/projects/p/locations/l/endpoints/7:predict", {"instances": [{"content": "text"}]}),
    ],
)
def test_other_traffic_is_not_read(path, document):
    assert wires.read("POST", path, orjson.dumps(document)) is None


def test_only_the_end_of_a_path_makes_it_a_token_count():
    assert wires.read("POST", "/serving-endpoints/cost-estimates/invocations", body_of("chat")).generates
    assert not wires.read("POST", "/v1/tokenizers/estimate-token-count", body_of("chat")).generates


def test_only_json_posts_are_buffered_elsewhere():
    assert not wires.may_be_model("POST", "/upload", "application/octet-stream")
    assert not wires.may_be_model("GET", "/v1/chat/completions", "application/json")
    assert wires.read("PUT", "/v1/messages", body_of("anthropic")) is None
    assert wires.read("POST", "/upload", b"{broken") is None


@pytest.mark.parametrize(
    ("path", "document"),
    [
        ("/v1/messages/batches", {"requests": [{"params": {"tools": TOOLS}}]}),
        ("/v1/realtime/client_secrets", {"session": {"tools": TOOLS}}),
        ("/v1/projects/p/locations/l/endpoints/7:predict", {"instances": [{"tools": TOOLS}]}),
        ("/api/v1/services/aigc/text-generation/generation", {"model": "q", "parameters": {"tools": TOOLS}}),
        ("/v1/threads/t/runs", {"assistant_id": "a"}),
        ("/v1/chat", {"model": "command", "message": "Hi", "tools": TOOLS}),
        ("/model/cohere.command/invoke", {"message": "Hi", "tools": TOOLS}),
    ],
)
def test_tools_in_an_unspoken_format_are_refused(path, document):
    with pytest.raises(UnspokenError):
        wires.read("POST", path, orjson.dumps(document))


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("anthropic", "/v1/messages/count_tokens"),
        ("anthropic", "/v1/publishers/anthropic/models/count-tokens:rawPredict"),
        ("responses", "/v1/responses/input_tokens"),
        ("responses", "/v1/responses/compact"),
        ("gemini", "/v1beta/models/g:countTokens"),
    ],
)
def test_token_counts_are_read_and_never_refused(name, path):
    assert not wires.read("POST", path, body_of(name)).generates
    assert wires.read("POST", path, b"{broken") is None
    assert not wires.is_model_path("POST", path)


@pytest.mark.parametrize(
    ("method", "path", "fetches"),
    [
        ("GET", "/v1/responses/resp_aB1?stream=true", "resp_aB1"),
        ("POST", "/v1/responses/resp_aB1/cancel", "resp_aB1"),
        ("GET", "/v1beta/interactions/v1_aB", "v1_aB"),
        ("GET", "/v1/chat/completions/chatcmpl-aB", "chatcmpl-aB"),
        ("DELETE", "/v1/responses/resp_aB1", None),
        ("GET", "/v1/responses/resp_aB1/input_items", None),
        ("GET", "/forms/7/responses/123456789", None),
    ],
)
def test_stored_replies(method, path, fetches):
    request = wires.read(method, path, b"")
    assert (request and request.fetches) == fetches
    assert wires.may_be_model(method, path, "") == bool(fetches)


@pytest.mark.parametrize("body", [b"", b"{broken", b'{"messages": [{"role": "user"}, 7]}'])
def test_a_bad_body_on_a_model_path_is_refused(body):
    with pytest.raises(UnreadableError):
        wires.read("POST", "/v1/messages", body)


def test_a_compressed_body_or_one_with_a_bom_reads_the_same():
    for body, encoding in ((gzip.compress(body_of("chat")), "gzip"), (b"\xef\xbb\xbf" + body_of("chat"), "")):
        assert list(wires.read("POST", "/v1/chat/completions", body, encoding).conversation.turns) == [
            Text("user", "Hi")
        ]


def test_limits(monkeypatch):
    with pytest.raises(LimitError, match="nested"):
        wires.read("POST", "/v1/messages", b"[" * 2000 + b"]" * 2000)
    monkeypatch.setattr(routing, "MAX_REQUEST_BYTES", 1000)
    with pytest.raises(LimitError, match="larger"):
        wires.read("POST", "/v1/messages", gzip.compress(b" " * 1001), "gzip")


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("/v1/responses", "spoken"),
        ("/backend-api/codex/responses", "spoken"),
        ("/v1/realtime?model=m", "unspoken"),
        ("/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent", "unspoken"),
        ("/socket.io/", "other"),
        ("/realtime/v1/websocket", "other"),
    ],
)
def test_sockets(path, kind):
    assert wires.socket_kind(path) == kind


def test_frames():
    assert wires.read_frame("/v1/responses", b'{"type": "response.cancel"}') is None
    assert orjson.loads(wires.error_frame("No."))["error"]["message"] == "No."
    with pytest.raises(UnreadableError):
        wires.read_frame("/v1/responses", b"{broken")
    with pytest.raises(UnspokenError):
        wires.read_frame("/v1/responses", b'{"type": "response.create", "stream_id": "second"}')
