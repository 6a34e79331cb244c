"""Tokens that are known by their look: the rules of detect-secrets, and the form that newer services share.

The rules are slow, and some are quadratic. They see only a short stretch around a long word that may be random.
"""

import re
import string
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module

from sentinel_proxy.policy.secrets.grades import is_stand_in, looks_random

_RULES = {
    "aws": "AWSKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "jwt": "JwtTokenDetector",
    "mailchimp": "MailchimpDetector",
    "openai": "OpenAIDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
    "twilio": "TwilioKeyDetector",
}
_PREFIXES = {
    "anthropic": "sk-ant-",
    "openai": "sk-",
    "github": "github_pat_",
    "google": "AIza GOCSPX- ya29.",
    "huggingface": "hf_",
    "npm": "npm_",
    "stripe": "sk_live_ sk_test_ rk_live_ whsec_",
    "slack": "xapp-",
    "groq": "gsk_",
    "xai": "xai-",
    "digitalocean": "dop_v1_",
    "shopify": "shpat_",
    "vault": "hvs.",
    "linear": "lin_api_",
    "docker": "dckr_pat_",
    "operator": "sntl_op_",
}
"""By issuer, what stands before a random tail in tokens that detect-secrets does not know."""
_PREFIXED = [
    (issuer, re.compile(rf"(?:{'|'.join(map(re.escape, prefixes.split()))})[\w-]{{24}}"))
    for issuer, prefixes in _PREFIXES.items()
]

_IN_WORD = (string.ascii_letters + string.digits + "_-").encode()
_MASK = bytes(ord("w") if byte in _IN_WORD else ord(" ") for byte in range(256))
_LONG_WORD = re.compile(rb"wwwwwwwwwwwwwwwwwwww+")
_NO_TOKEN = re.compile(rb"[0-9a-f-]+|[_-]*(?:(?:[A-Z]?[a-z]++|[A-Z]{2,9}+|\d{1,4}+(?![A-Za-z\d]))[_-]*+){1,9}+")
_REST = re.compile(rb"[\w-]*(?:\.[\w-]{6,})*")
_BEFORE, _AFTER = 64, 200


@cache
def _rules() -> list[tuple[str, re.Pattern[str]]]:
    """Loaded at the first word that needs them, since the library takes a tenth of a second to import."""
    return _PREFIXED + [
        (module.partition("_")[0], pattern)
        for module, detector in _RULES.items()
        for pattern in getattr(import_module(f"detect_secrets.plugins.{module}"), detector).denylist
    ]


@cache
def _any_rule() -> re.Pattern[str]:
    return re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=\\n)|(?<=/bot))(?:{'|'.join(rule.pattern for _, rule in _rules())})")


@lru_cache(maxsize=2048)
def _matches(stretch: bytes) -> tuple[tuple[str, int, int], ...]:
    text = stretch.decode("latin-1")
    return tuple(
        (next(issuer for issuer, rule in _rules() if rule.match(text, found.start())), *found.span())
        for found in _any_rule().finditer(text)
    )


def tokens(data: bytes) -> Iterator[tuple[str, int, int]]:
    """The issuer, start and end of each token."""
    done = 0
    for word in _LONG_WORD.finditer(data.translate(_MASK)):
        start, end = word.span()
        if start < done or _NO_TOKEN.fullmatch(data, start, end):
            continue
        left = max(done, start - _BEFORE)
        left = max(left, data.rfind(b" ", left, start), data.rfind(b"\n", left, start))
        for issuer, first, last in _matches(data[left : min(end + _BEFORE, start + _AFTER)].rstrip()):
            rest = _REST.match(data, left + last)
            if rest and left + first >= done:
                done = rest.end()
                if _is_real(data[left + first : done].decode("latin-1")):
                    yield issuer, left + first, done


def _is_real(token: str) -> bool:
    readable = token.startswith(("sk-", "hf_", "npm_", "xai-")) and token.islower() and not looks_random(token[-24:])
    return not (readable or is_stand_in(token))
