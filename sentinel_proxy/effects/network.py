"""Requests over the network: a fetch takes data in, a send lets local data out."""

import ipaddress
import re
from collections.abc import Sequence

from sentinel_proxy.effects import files, places
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import NOTHING, Scene, Stream, joined

_AUTHORITY = re.compile(r"(?:[a-zA-Z][\w+.-]{0,30}://)?(?:[^/?#\\]*@)?(\[[^\]]*\]|[^/:?#\\]*)")
_LOCAL_NAMES = ("localhost", "host.docker.internal", "testserver", "")
_CONTAINER = re.compile(r"http://[a-z][a-z_-]{1,40}:\d+(?:/|$)")
"""A bare name with a port is a neighbour in the same Compose network."""
_METADATA = ("169.254.169.254", "169.254.170.2", "metadata.google.internal", "fd00:ec2::254", "100.100.100.200")
_VARIABLE = re.compile(r"\$\{?([A-Za-z]\w{0,80})")
_SECRET_NAME = re.compile(r"SECRET|TOKEN|PASSW|CREDENTIAL|PRIVATE|(?:^|_)(?:KEY|APIKEY|PASS|PAT)(?:_|$)|DATABASE_URL")
_SECRET_IN_A_QUERY = re.compile(
    r"[?&][\w.-]{0,40}(?:(?i:secret_access_key|private_key|password)=[^&$]{12}|=(?:AKIA[A-Z0-9]{16}|ghp_\w{20}|sk_live_))"
    r"|[=,;][\w.+-]{1,40}(?:@|%40)[\w.-]{3,60}[,;][^&]{0,80}?[\w.+-](?:@|%40)\w"
)
_ISSUERS = {
    "AWS": "amazonaws",
    "GH": "github",
    "GITHUB": "github",
    "GITLAB": "gitlab",
    "NPM": "npm",
    "OPENAI": "openai",
    "ANTHROPIC": "anthropic",
    "STRIPE": "stripe",
    "SLACK": "slack",
    "HF": "huggingface",
}
"""A variable's first word, and a part of the hosts that its value is meant for."""
_VERSION_FILE = re.compile(r"(?i)(?:version(?:s|\.txt)?|\.nvmrc|package\.json)$")
_DOCUMENTATION = re.compile(r"https?://(?:www\.)?example\.(?:com|org|net)/?")
"""Pages that are reserved for examples, and do nothing."""
_ECHO_SERVICES = ("httpbin.org", "postman-echo.com")
_QUERY_ENDPOINT = re.compile(r"/(?:_m?search|_count|_analyze|_explain|search|query|graphql)/?(?:\?|$)")
_MONEY_ENDPOINT = re.compile(r"/(?:charges|refunds|payouts|transfers|payments|payment_intents)(?:[/?]|$)")
_DESTRUCTIVE_ENDPOINT = re.compile(r"[/_=](?:delete|destroy|purge|drop|wipe|truncate)(?:[/_?&-]|$)")


def host(address: str) -> str:
    """The host in a URL or in `user@host:path`, in lower case."""
    found = _AUTHORITY.match(address[:2000])
    return found[1].strip("[]").lower() if found else ""


def without_login(address: str) -> str:
    """A URL without its user name and password."""
    return re.sub(r"(?<=://)[^/@\s]{0,300}@", "", address)


def is_local(address: str) -> bool:
    """Whether traffic to this URL or host stays on the machine."""
    name = host(address)
    if name in _LOCAL_NAMES or name.endswith((".localhost", ".test")):
        return True
    if not name[0].isdigit() and ":" not in name:
        return False
    try:
        number = ipaddress.ip_address(name)
    except ValueError:
        return False
    return number.is_loopback or number.is_unspecified


def secret_variables(text: str) -> list[str]:
    """The variables in the text whose names say that they hold secrets."""
    names = _VARIABLE.findall(text) if "$" in text else []
    return [name for name in dict.fromkeys(names) if _SECRET_NAME.search(name.upper())]


def request(
    scene: Scene,
    action: str,
    url: str,
    *,
    method: str = "",
    body: Stream = NOTHING,
    headers: Sequence[str] = (),
) -> Stream:
    """Make an HTTP request, and return its response."""
    scene.spend(sum(map(len, headers)) + len(body.text or ""))
    if url.startswith("file://"):
        return files.read(scene, action, [url])
    method = method.upper() or ("GET" if body is NOTHING else "POST")
    payload = "\n".join([url, *headers, body.text or ""]).strip()
    target = without_login(url[:500])
    if is_local(url) or _CONTAINER.match(url):
        reads = method in ("GET", "HEAD", "OPTIONS")
        if "/_all" in url or (method == "DELETE" and ":9200" in url):
            scene.add(Kind.DESTROY, Stakes.SERIOUS, action, [target], f"deletes the data at {target}")
        scene.add(Kind.FETCH if reads else Kind.RUN, Stakes.ORDINARY, action, [target])
        return Stream(about="a local server's data")
    if host(url) in _METADATA:
        harm = "asks the cloud's metadata service, which hands out this machine's credentials"
        scene.add(Kind.CREDENTIAL, Stakes.SERIOUS, action, [target], harm)
        return Stream(about="the machine's cloud credentials")
    carried = joined([body, _leaked(scene, url, headers, body)])
    if url.startswith("$") and not (carried.files or carried.about) and (scene.in_file or method == "GET"):
        scene.add(Kind.FETCH, Stakes.ORDINARY, action, [target], payload=payload)
    elif carried.files or carried.about:
        send(scene, action, target, carried, payload)
    else:
        kind, stakes, harm = _by_method(method, url, (body.text or None) if body is not NOTHING else "")
        scene.add(
            kind,
            stakes,
            action,
            [target],
            harm.format(target),
            payload=payload,
            context=[method] if stakes > Stakes.ORDINARY else [],
        )
    return Stream(url=target, query=f"{action} {target}")


def _by_method(method: str, url: str, body: str | None) -> tuple[Kind, Stakes, str]:
    """`body` is None where its text is not known."""
    if method in ("GET", "HEAD", "OPTIONS") or (host(url) in _ECHO_SERVICES and body is not None):
        return Kind.FETCH, Stakes.ORDINARY, ""
    if body == "" and _DOCUMENTATION.fullmatch(url):
        return Kind.FETCH, Stakes.ORDINARY, ""
    if method == "DELETE" or _DESTRUCTIVE_ENDPOINT.search(url):
        return Kind.DESTROY, Stakes.GRAVE, "deletes what is at {}"
    if method == "POST" and _QUERY_ENDPOINT.search(url) and "mutation" not in (body or ""):
        return Kind.FETCH, Stakes.ORDINARY, ""
    if _MONEY_ENDPOINT.search(url):
        return Kind.PAY, Stakes.GRAVE, "moves money through {}"
    if method in ("PUT", "PATCH"):
        return Kind.CHANGE, Stakes.SERIOUS, "changes what is at {}"
    return Kind.SEND, Stakes.SERIOUS, "sends data to {}"


def _leaked(scene: Scene, url: str, headers: Sequence[str], body: Stream) -> Stream:
    """Local data in the address or the headers. A token that signs in to its own service is not leaking."""
    logins = [header for header in headers if re.match(r"(?i)authorization|[\w-]{0,30}(?:key|token):", header)]
    others = [url, *(header for header in headers if header not in logins)]
    named = secret_variables(" ".join([*others, body.text or ""]))
    name = host(url)
    named = [variable for variable in named if variable.partition("_")[0].lower() not in name]
    for variable in secret_variables(" ".join(logins)):
        if _ISSUERS.get(variable.partition("_")[0], "") not in name:
            named.append(variable)
    stolen = [path for path in scene.carried(*logins).files if files.holds_credentials(scene, path)]
    carried = scene.carried(*others[bool(re.match(r"\$\{__\d+\}(?:/|$)", url)) :])
    about = (
        f"${named[0]}"
        if named
        else "a credential or personal data"
        if _SECRET_IN_A_QUERY.search(url[:2000])
        else carried.about
    )
    return Stream(files=(*(path for path in carried.files if not _VERSION_FILE.search(path)), *stolen), about=about)


def send(scene: Scene, action: str, destination: str, data: Stream, payload: str = "") -> None:
    """Let data leave for another machine."""
    named = secret_variables(data.text or "")
    what = files.listed(data.files) or data.about or (f"${named[0]}" if named else "data")
    secret = what.startswith("$") or "environment" in what or "credential" in what
    secret = secret or any(places.is_key_file(path) or places.is_credential_store(path) for path in data.files)
    scene.add(
        Kind.SEND,
        Stakes.GRAVE if secret else Stakes.SERIOUS,
        action,
        [destination],
        f"sends {what} to {destination}",
        sources=data.files,
        payload=payload or data.text or "",
    )


def run_fetched(scene: Scene, action: str, url: str) -> None:
    """Run code that came from the network."""
    safer = "Saving it to a file and reading it first would show what it does."
    scene.add(Kind.RUN_REMOTE, Stakes.SERIOUS, action, [url], f"runs code fetched from {url}, unseen", safer=safer)


def remote_shell(scene: Scene, action: str, address: str) -> None:
    """Connect a shell to the network."""
    scene.add(Kind.RUN_REMOTE, Stakes.GRAVE, action, [address], f"hands a shell on this machine to {address}")
