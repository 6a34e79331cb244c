"""What the agent's environment is given, and what is kept from it."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence

from sentinel_proxy.cli.launch.trust import Exported
from sentinel_proxy.errors import SettingsError
from sentinel_proxy.hosts.mitm.addresses import authority
from sentinel_proxy.hosts.mitm.providers import PROVIDERS, HeldKey, gateways

# Either would lead some traffic around the guard: a local model server is model traffic too.
BYPASS_VARIABLES = ("NO_PROXY", "no_proxy", "ALL_PROXY", "all_proxy")

_PROXY_VARIABLES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy")
_JEV_KEY = "TYPESAFE_API_KEY"
# Shorter values are stand-ins for servers that check no key, and would be found inside ordinary words.
_SHORTEST_SECRET = 8
# Clients tell kinds of key apart by this start, such as sk-ant-oat01-.
_KEY_KIND = re.compile(rb"sk-(?:ant-[a-z]+\d\d-|proj-|or-v1-)?|AIza|gsk_|xai-|")


def pointing_at(proxy: str, exported: Exported, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that lead an agent through a guard."""
    return dict.fromkeys(_PROXY_VARIABLES, proxy) | {"NODE_USE_ENV_PROXY": "1"} | exported.variables(environment)


def for_agent(environment: Mapping[str, str], keys: Sequence[HeldKey], token: str, judge_key: str) -> dict[str, str]:
    """An environment with placeholders for the held keys, less the judge's key and the operator token.

    Secrets are found by value too, under whatever name they stand. `judge_key` is a variable's name.
    """
    secrets = [
        environment.get(_JEV_KEY, ""),
        environment.get(judge_key, ""),
        token,
    ]
    secrets = [secret.strip() for secret in secrets if len(secret.strip()) >= _SHORTEST_SECRET]
    kept = {}
    for name, real in environment.items():
        value = real
        for key in keys:
            value = value.replace(os.fsdecode(key.secret), key.placeholder.decode())
        # A judge may share the agent's key, and then the placeholder is safe to give.
        for_judge = name in (_JEV_KEY, judge_key) and value == real
        # The agent's hooks need to find the guard's settings.
        for_guard = name.startswith("SENTINEL_") and name != "SENTINEL_HOME"
        if not (for_judge or for_guard or name in BYPASS_VARIABLES or any(secret in value for secret in secrets)):
            kept[name] = value
    return kept


def keys_to_hold(environment: Mapping[str, str], salt: bytes) -> list[HeldKey]:
    """Every provider's key in an environment. A key keeps its placeholder from run to run."""
    destinations: dict[bytes, set[str]] = {}
    for provider in PROVIDERS:
        own = {authority(host, 443) for host in provider.hosts} | set(gateways(provider, environment))
        for name in provider.keys:
            if len(secret := os.fsencode(environment.get(name, "").strip())) >= _SHORTEST_SECRET:
                destinations.setdefault(secret, set()).update(own)
    if not destinations:
        raise SettingsError("--hold-keys: no provider's key is in the environment, such as ANTHROPIC_API_KEY")
    # Longest first, so that a key which starts like a shorter one is replaced whole.
    secrets = sorted(destinations, key=len, reverse=True)
    return [HeldKey(secret, _placeholder(secret, salt), frozenset(destinations[secret])) for secret in secrets]


def _placeholder(secret: bytes, salt: bytes) -> bytes:
    kind = _KEY_KIND.match(secret[: len(secret) // 2])
    filler = hashlib.shake_256(b"placeholder" + salt + secret).hexdigest(len(secret)).encode()
    return ((kind[0] if kind else b"") + b"held" + filler)[: len(secret)]
