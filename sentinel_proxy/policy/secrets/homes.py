"""Where a secret is meant to go: to the service that issued it, or where the user said."""

import re
from collections.abc import Iterator

from sentinel_proxy.effects import network
from sentinel_proxy.effects.model import Effect
from sentinel_proxy.policy.secrets.grades import Naming, naming, words_of

_DOMAINS = {
    "aws": "sts.amazonaws.com",
    "azure": "management.azure.com login.microsoftonline.com",
    "claude": "anthropic.com",
    "gemini": "generativelanguage.googleapis.com",
    "gh": "github.com githubusercontent.com ghcr.io",
    "github": "github.com githubusercontent.com ghcr.io",
    "google": "generativelanguage.googleapis.com maps.googleapis.com oauth2.googleapis.com www.googleapis.com",
    "hf": "huggingface.co",
    "huggingface": "huggingface.co",
    "linear": "linear.app",
    "npm": "npmjs.org",
    "pypi": "pypi.org",
    "square": "squareup.com",
    "telegram": "telegram.org",
    "xai": "x.ai",
}
"""Services that are not simply at their own name. None of these lets a customer read its requests."""
_ENDINGS = ("com", "io", "ai")
_GENERIC = re.compile(
    r"api|app|db|database|key|token|secret|pass\w*|auth\w*|access|private|client|admin|jwt|session|my|prod|dev|next"
    r"|vite|react|x|deploy|service|master|root|user|refresh|bearer|credentials?|env|smtp|mail|signing|encryption"
    r"|operator"
)
_ADDRESS = re.compile(rb"(?<![\w-])([A-Za-z][\w-]{0,80}+)[\"']? ?[=:] ?[\"']?https://([\w.-]{1,200})")
_SIGNING_IN = re.compile(
    rb"(?i)(?:\n[\w-]{0,40}(?:authorization|key|token|auth|secret|cookie)[\w-]{0,20}:[^\n]{0,80}"
    rb"|[\n&](?:client_secret|refresh_token|password)=|\"(?:client_secret|refresh_token|password|api_key)\": ?\")\Z"
)
BASIC_LOGIN = re.compile(rb"(?im)^authorization: ?basic [\w+/=]+")
_ABOUT_SECRETS = re.compile(
    r"(?i)\b(?:keys?|tokens?|secrets?|passw\w+|credentials?|log ?in|sign ?in|auth(?!or\b)\w*)\b|\.env|_(?:key|token)\b"
)
_REFUSAL = re.compile(r"(?i)\b(?:never|not|don['’]?t|avoid|without)\b")
_SENTENCE_END = re.compile(r"[.!?;]\s|\n")


def service(name: str) -> str:
    """The word of a name that says whose it is: `stripe` in `STRIPE_SECRET_KEY`."""
    return next((word for word in words_of(name) if not _GENERIC.fullmatch(word)), "")


def issuers(name: str) -> list[str]:
    """The domains of the service that a secret of this name belongs to."""
    word = service(name)
    if word in _DOMAINS:
        return _DOMAINS[word].split()
    return [f"{word}.{ending}" for ending in _ENDINGS] if len(word) > 3 and naming(name) is Naming.SECRET else []


def addresses(data: bytes) -> dict[str, str]:
    """The host that a settings file gives for each service: `SHOP_URL` goes with `SHOP_KEY`."""
    named = ((re.sub(r"(?i)base|url|uri|endpoint|host", "", name.decode()), to) for name, to in _ADDRESS.findall(data))
    return {service(name): to.decode().lower() for name, to in named}


def domains(host: str) -> Iterator[str]:
    """The host and each domain above it."""
    while "." in host:
        yield host
        host = host.partition(".")[2]


def signs_in(payload: bytes, start: int) -> bool:
    """Whether a value at this offset is a request's credential, and not content that others could read."""
    in_address = payload.find(b"\n", 0, start) < 0 and b"://" in payload[:16] and b" " not in payload[:start]
    return in_address or _SIGNING_IN.search(payload[max(0, start - 160) : start]) is not None


def is_sent_on_request(effect: Effect, name: str, asked: str, *, signing_in: bool) -> bool:
    """Whether the user named this destination, and either spoke of a secret there or it only signs in."""
    names = [network.host(target) if "://" in target else target for target in effect.targets]
    sentences = _SENTENCE_END.split(asked.lower())
    for destination in names or words_of(effect.action)[:1]:
        mention = re.compile(rf"(?<![\w.@-]){re.escape(destination.lower())}(?![\w-]|\.\w)")
        about = [sentence for sentence in sentences if mention.search(sentence)]
        if not about or _REFUSAL.search(about[-1]):
            return False
        if not (signing_in or any(_ABOUT_SECRETS.search(line) or name.lower() in line for line in about)):
            return False
    return bool(names or effect.action)
