"""The API formats. Bytes in, bytes out, and no I/O.

    request:   routing picks a format ─▶ history finds the turns ─▶ Request.patch makes the guard's edits
    response:  a framing cuts events ─▶ the format's reader paces each ─▶ the gate holds, then carries out a ruling

A format is one module in `formats`, with a `Reader`, a `History` and a `Wire`. Holding and denial are shared.
"""

from sentinel_proxy.wires.compression import decoder
from sentinel_proxy.wires.documents import load_request
from sentinel_proxy.wires.gate import Gate
from sentinel_proxy.wires.limits import MAX_REQUEST_BYTES, MAX_RESPONSE_BYTES
from sentinel_proxy.wires.request import Request
from sentinel_proxy.wires.routing import error, error_frame, is_model_path, may_be_model, read, read_frame, socket_kind
from sentinel_proxy.wires.wire import Answer

__all__ = [
    "MAX_REQUEST_BYTES",
    "MAX_RESPONSE_BYTES",
    "Answer",
    "Gate",
    "Request",
    "decoder",
    "error",
    "error_frame",
    "is_model_path",
    "load_request",
    "may_be_model",
    "read",
    "read_frame",
    "socket_kind",
]
