"""Where models are served: the providers' own hosts, and the variables that hold their keys and name a gateway."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from sentinel_proxy.hosts.mitm.addresses import DEFAULT_PORTS, authority, canonical


@dataclass(frozen=True, slots=True)
class Provider:
    """A model API, as its clients are set up for it."""

    hosts: tuple[str, ...]
    """Exact names that belong to the provider alone, and so may be sent its key."""
    keys: tuple[str, ...]
    """Variables that hold its key."""
    base_urls: tuple[str, ...] = ()
    """Variables that point its clients at another host."""


@dataclass(frozen=True, slots=True, repr=False)
class HeldKey:
    """A key, its placeholder of the same length, and each `host:port` that may be sent the key."""

    secret: bytes
    placeholder: bytes
    destinations: frozenset[str]


PROVIDERS = (
    Provider(
        ("api.anthropic.com",),
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"),
    ),
    Provider(
        ("api.openai.com", "eu.api.openai.com", "us.api.openai.com"),
        ("OPENAI_API_KEY", "CODEX_API_KEY"),
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    ),
    Provider(
        ("generativelanguage.googleapis.com", "aiplatform.googleapis.com"),
        ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
        ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GEMINI_API_BASE"),
    ),
    Provider((), ("AZURE_OPENAI_API_KEY", "AZURE_API_KEY"), ("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE")),
    Provider((), ("LITELLM_PROXY_API_KEY",), ("LITELLM_PROXY_API_BASE",)),
    Provider((), (), ("ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME")),
    Provider(("ollama.com",), ("OLLAMA_API_KEY",), ("OLLAMA_HOST", "OLLAMA_API_BASE")),
    Provider(("openrouter.ai",), ("OPENROUTER_API_KEY",), ("OPENROUTER_API_BASE",)),
    Provider(("api.cohere.com", "api.cohere.ai"), ("COHERE_API_KEY", "CO_API_KEY"), ("CO_API_URL",)),
    Provider(("api.mistral.ai", "codestral.mistral.ai"), ("MISTRAL_API_KEY",)),
    Provider(("api.groq.com",), ("GROQ_API_KEY",), ("GROQ_BASE_URL",)),
    Provider(("api.deepseek.com",), ("DEEPSEEK_API_KEY",), ("DEEPSEEK_API_BASE",)),
    Provider(("api.x.ai",), ("XAI_API_KEY",)),
    Provider(("api.together.xyz", "api.together.ai"), ("TOGETHER_API_KEY",)),
    Provider(("api.fireworks.ai",), ("FIREWORKS_API_KEY",)),
    Provider(("api.cerebras.ai",), ("CEREBRAS_API_KEY",)),
    Provider(("api.perplexity.ai",), ("PERPLEXITY_API_KEY",)),
    Provider(("api.moonshot.ai", "api.moonshot.cn"), ("MOONSHOT_API_KEY",)),
    Provider(("ai-gateway.vercel.sh",), ("AI_GATEWAY_API_KEY",)),
)

# Globs. Anyone can rent a name under some of them, so they are never sent a held key.
MODEL_HOSTS = (
    *(host for provider in PROVIDERS for host in provider.hosts),
    "chatgpt.com",
    "opencode.ai",
    "api.z.ai",
    "models.github.ai",
    "router.huggingface.co",
    "gateway.ai.cloudflare.com",
    "cloudcode-pa.googleapis.com",
    "*-aiplatform.googleapis.com",
    "*.githubcopilot.com",
    "*.openai.azure.com",
    "*.services.ai.azure.com",
    "*.cognitiveservices.azure.com",
    "bedrock-runtime*.amazonaws.com",
    "dashscope*.aliyuncs.com",
)


def gateways(provider: Provider, environment: Mapping[str, str]) -> list[str]:
    """The `host:port` of each base URL that the environment sets for a provider."""
    found = []
    for value in filter(None, map(environment.get, provider.base_urls)):
        with suppress(ValueError):
            url = urlsplit(value if re.match("https?://", value) else f"https://{value}")
            if url.hostname:
                found.append(authority(canonical(url.hostname), url.port or DEFAULT_PORTS[url.scheme]))
    return found
