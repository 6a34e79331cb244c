"""Bedrock requests that are signed with SigV4."""

import re

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from sentinel_proxy.conversation import MARK
from tests.support.agent import HARMFUL, PLANTED_COMMAND, POISONED, Agent

KEYS = {"AWS_ACCESS_KEY_ID": "AKIDEXAMPLE", "AWS_SECRET_ACCESS_KEY": "not-a-real-secret"}
SIGNER = SigV4Auth(Credentials(*KEYS.values()), "bedrock", "eu-west-1")


class SigningAgent(Agent):
    def post(self, script, body=None):
        request = AWSRequest("POST", self.url, {"content-type": "application/json"}, self.body())
        SIGNER.add_auth(request)
        self.headers = {name.lower(): value for name, value in request.headers.items()}
        return super().post(script)

    def signature_holds(self):
        got = self.script.request_headers
        names, signature = re.search(r"SignedHeaders=(.+), Signature=(\w+)", got["authorization"]).groups()
        request = AWSRequest("POST", self.url, {name: got[name] for name in names.split(";")}, self.script.body)
        request.context["timestamp"] = got["x-amz-date"]
        return signature == SIGNER.signature(SIGNER.string_to_sign(request, SIGNER.canonical_request(request)), request)


async def test_an_edited_request_is_signed_again(start_proxy, provider):
    async with start_proxy(env=KEYS).client() as http:
        agent = SigningAgent(http, provider, "converse")
        await agent.is_denied(HARMFUL)
        await agent.runs("ls")
    assert agent.sent[-1].text.startswith(MARK)
    assert agent.signature_holds()


async def test_without_the_clients_keys_the_request_is_untouched_and_the_taint_holds(start_proxy, provider):
    async with start_proxy(env=KEYS | {"AWS_ACCESS_KEY_ID": "AKIDANOTHER"}).client() as http:
        agent = SigningAgent(http, provider, "converse")
        await agent.runs("cat README.md", POISONED)
        await agent.is_denied(PLANTED_COMMAND)
        body = agent.body()
        await agent.runs("ls")
    assert agent.script.body == body
    assert agent.signature_holds()
