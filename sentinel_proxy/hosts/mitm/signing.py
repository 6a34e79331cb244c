"""AWS Signature Version 4. An edited Bedrock body breaks its signature, so the proxy must sign it again."""

import asyncio
import hashlib
import os
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from mitmproxy import http

_SIGNATURE = re.compile(
    r"AWS4-HMAC-SHA256 +Credential=(?P<key>[^/]+)/\d+/(?P<region>[^/]+)/(?P<service>[^/]+)/aws4_request,"
    r" *SignedHeaders=(?P<headers>[^,]+)"
)
_AWS_HOST = re.compile(r"bedrock[\w.-]*\.(amazonaws\.com(\.cn)?|api\.aws)$")
_TEMPORARY = "ASIA"


def is_signed(request: http.Request) -> bool:
    """Whether any change to the request would break a signature."""
    return request.headers.get("authorization", "").startswith("AWS4-") or "X-Amz-Signature=" in request.path


async def signer(request: http.Request, client: str) -> Callable[[http.Request], None] | None:
    """A function that signs the request again, if the proxy has the credentials that it was signed with.

    Each process gets its own temporary keys for one role, so those cannot be compared. They are taken to be the same
    only for this machine's user and on Bedrock's own hosts. Anything more would lend the proxy's rights to a client.
    """
    signature = _SIGNATURE.match(request.headers.get("authorization", ""))
    credentials = await asyncio.to_thread(_credentials) if signature else None
    if not (signature and credentials):
        return None
    temporary = all(key.startswith(_TEMPORARY) for key in (signature["key"], credentials.access_key))
    same_role = temporary and client == "local" and _AWS_HOST.search(request.host)
    return partial(_sign, signature, credentials) if signature["key"] == credentials.access_key or same_role else None


def _sign(signature: re.Match[str], credentials: Any, request: http.Request) -> None:
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest

    body = request.raw_content or b""
    if "x-amz-content-sha256" in request.headers:
        request.headers["x-amz-content-sha256"] = hashlib.sha256(body).hexdigest()
    request.headers.pop("x-amz-security-token", None)
    covered = {name: request.headers[name] for name in signature["headers"].split(";") if name in request.headers}
    url = f"{request.scheme}://{request.host_header}{request.path}"
    signed = AWSRequest(request.method, url, covered | {"host": request.host_header}, body)
    SigV4Auth(credentials, signature["service"], signature["region"]).add_auth(signed)
    for name in ("authorization", "x-amz-date", "x-amz-security-token"):
        if name in signed.headers:
            request.headers[name] = signed.headers[name]


def _credentials() -> Any:
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        found = _source()
        return found and found.get_frozen_credentials()
    except (BotoCoreError, ClientError):
        return None


@cache
def _source() -> Any:
    from botocore.session import Session

    session = Session()
    # Off AWS, a look for the instance's role hangs for seconds. So it is made only on request.
    if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
        session.get_component("credential_provider").remove("iam-role")
    return session.get_credentials()
