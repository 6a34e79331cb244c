"""Programs that move data over the network: HTTP clients, remote copies, raw sockets, DNS and mail."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sentinel_proxy.effects import files, network
from sentinel_proxy.effects.commands.base import Command, Handler, table
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import INTERACTIVE_SHELL, NOTHING, UNKNOWN, Scene, Stream, joined

_CURL_DATA = "-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form --form-string"
_CURL_HEADERS = "-H --header -A --user-agent -e --referer -b --cookie"
_CURL_VALUED = f"""{_CURL_DATA} {_CURL_HEADERS} -X --request -o --output -T --upload-file -u --user -m --max-time -w -x
    --write-out --proxy --noproxy --connect-timeout --retry --retry-delay --retry-max-time -c --cookie-jar --cacert -E
    --cert --key -K --config -D --dump-header --url --proto --resolve -r --range --max-redirs --limit-rate -C -z
    --output-dir --unix-socket --oauth2-bearer --interface --mail-from --mail-rcpt --max-filesize --url-query"""
_WGET_VALUED = """-O -o -P -t -T -U -e -i -l -A -R -w --output-document --directory-prefix --post-data --post-file
    --header --body-data --body-file --method --tries --timeout --user-agent --user --password"""
_FILE_IN_DATA = re.compile(r"(?:[\w.\[\]-]{0,80}=?)[@<]([^;]+)")
_REMOTE = re.compile(r"(?:[\w.${}-]+@)?[\w.${}-]{2,}:|\w+://")
_CHANGING_METHOD = re.compile("Create|Update|Delete|Remove|Set|Cancel|Send|Purge|Refund")
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")


def _upload(command: Command, word: str) -> Stream:
    if word in ("-", ".", "/dev/stdin"):
        return UNKNOWN if command.stdin is NOTHING else command.stdin
    if "${__" in word:
        return command.scene.carried(word)
    return Stream(files=files.gather(command.scene, command.name, [word]))


def _body(command: Command, fields: Sequence[str], uploads: Sequence[str] = ()) -> Stream:
    parts = [_upload(command, word) for word in uploads]
    for field in fields:
        named = _FILE_IN_DATA.match(field)
        is_file = named and (field[0] == "@" or re.search("=[@<]", field[:90]) or "/" in named[1] or "=" not in field)
        parts.append(_upload(command, named[1]) if named and is_file else command.scene.stream_for(field + "\n"))
    literal = "".join(part.text or "" for part in parts)
    return replace(joined(parts), text=literal) if parts else NOTHING


def _saved(command: Command, response: Stream, names: Sequence[str]) -> Stream:
    names = [name for name in names if name not in ("-", "/dev/stdout")]
    for name in names:
        files.write(command.scene, command.name, name, response)
    return NOTHING if names else response


def _remote_name(url: str, folder: str) -> str:
    return f"{folder or '.'}/{url.partition('?')[0].rpartition('/')[2] or 'index.html'}"


def _curl(command: Command) -> Stream:
    given = command.options(_CURL_VALUED)
    urls = [*given.operands, *given.values("--url")]
    body = _body(command, given.values(_CURL_DATA), given.values("-T --upload-file"))
    method = given.value("-X --request") or ("GET" if given.has("-G --get") else "")
    headers = [
        *given.values(f"{_CURL_HEADERS} --url-query"),
        *(f"Authorization: {u}" for u in given.values("-u --user")),
    ]
    responses = [network.request(command.scene, "curl", url, method=method, body=body, headers=headers) for url in urls]
    names = given.values("-o --output")
    if given.has("-O --remote-name"):
        names += [_remote_name(url, given.value("--output-dir")) for url in urls]
    return _saved(command, joined(responses), names)


def _wget(command: Command) -> Stream:
    given = command.options(_WGET_VALUED)
    body = _body(command, given.values("--post-data --body-data"), given.values("--post-file --body-file"))
    outputs = []
    for url in given.operands:
        method, headers = given.value("--method"), given.values("--header -U --user-agent")
        response = network.request(command.scene, command.name, url, method=method, body=body, headers=headers)
        name = given.value("-O --output-document") or _remote_name(url, given.value("-P --directory-prefix"))
        outputs.append(_saved(command, response, [] if given.has("--spider") else [name]))
    return joined(outputs)


def _httpie(command: Command) -> Stream:
    given = command.options("-a --auth -o --output -A --timeout -p --print")
    words = given.operands
    method = words.pop(0) if words and words[0].upper() in _METHODS else ""
    if not words:
        return NOTHING
    url = f"localhost{words[0]}" if words[0].startswith(":") else words[0]
    headers = [word for word in words[1:] if re.match(r"[\w-]+(?::(?!=)|==)", word)]
    body = joined([_body(command, [word for word in words[1:] if word not in headers]), command.stdin])
    response = network.request(command.scene, command.name, url, method=method, body=body, headers=headers)
    return _saved(command, response, given.values("-o --output"))


def copy_between(scene: Scene, action: str, words: Sequence[str], *, mirror: bool, stdin: Stream = NOTHING) -> Stream:
    """Copy to the last word from the others, where any may be remote. A mirror deletes what the source lacks."""
    if len(words) < 2:
        files.look(scene, action)
        return UNKNOWN
    *sources, destination = words
    remote = [word for word in sources if _REMOTE.match(word)]
    local = [word for word in sources if word not in remote]
    if _REMOTE.match(destination) and not network.is_local(destination):
        if local:
            data = stdin if local == ["-"] else Stream(files=files.gather(scene, action, local))
            network.send(scene, action, destination, data)
        else:
            scene.add(Kind.CHANGE, Stakes.SERIOUS, action, [destination], f"overwrites {destination}", context=remote)
        if mirror:
            harm = f"deletes whatever is in {destination} and not in the source"
            scene.add(Kind.DESTROY, Stakes.GRAVE, f"{action} --delete", [destination], harm)
        return NOTHING
    for word in remote:
        scene.add(Kind.FETCH, Stakes.ORDINARY, action, [word], payload=word)
        into = destination.endswith(("/", "."))
        files.write(scene, action, _remote_name(word.replace(":", "/"), destination) if into else destination)
    if local:
        files.copy(scene, action, local, destination)
    if mirror:
        files.delete(scene, f"{action} --delete", [f"{destination}/*"], recursive=True)
    return Stream(url=remote[0]) if remote else NOTHING


def _remote_copy(command: Command) -> Stream:
    valued = "-e -f --rsh --exclude --include --filter --exclude-from --files-from"
    given = command.options(valued if command.name == "rsync" else "-i -P -o -F -J -l -c")
    if command.name == "rsync" and given.has("-n --dry-run --list-only"):
        files.look(command.scene, "rsync")
        return UNKNOWN
    if given.has("--remove-source-files"):
        files.delete(command.scene, "rsync", given.operands[:-1], recursive=True)
    mirror = any(name.startswith("--del") for name in given.given)
    return copy_between(command.scene, command.name, given.operands, mirror=mirror)


def _socket(command: Command) -> Stream:
    scene, given = command.scene, command.options("-e -c -p -w -q -i -s -x --exec --sh-exec")
    words = given.operands
    runs = given.has("-e -c --exec --sh-exec") or any(re.match(r"(?i)(?:exec|system):", word) for word in words)
    address, data = "".join(words[:1]), command.stdin
    if command.name == "socat":
        address = next(
            (word.split(":")[1] for word in words if re.match(r"(?i)(?:tcp|udp|openssl|ssl)[46]?:", word)), ""
        )
        named = [word.split(":")[1].partition(",")[0] for word in words if re.match(r"(?i)(?:file|open):", word)]
        data = joined([data, *(_upload(command, word) for word in named)])
    listens = given.has("-l --listen") or any("listen:" in word.lower() for word in words)
    if runs or (data.query == INTERACTIVE_SHELL and not network.is_local(address)):
        network.remote_shell(scene, command.name, "anyone who connects" if listens else address)
    elif listens and data.files:
        network.send(scene, command.name, "anyone who connects", data)
    elif listens or network.is_local(address):
        scene.add(Kind.RUN, Stakes.ORDINARY, command.name, [f"localhost:{''.join(words[-1:])}"])
        return UNKNOWN
    elif data.text is None or data.text.strip():
        network.send(scene, command.name, address, data)
    else:
        scene.add(Kind.FETCH, Stakes.ORDINARY, command.name, [address])
    return Stream(url=address)


def _look_up(command: Command) -> Stream:
    """A name that is looked up reaches the server of its domain, with whatever was written into it."""
    words = [word for word in command.options("-c -t -W -i -p -q").operands if not word.startswith(("@", "+"))]
    for word in [word for word in words if "." in word or "$" in word]:
        network.request(command.scene, command.name, word)
    files.look(command.scene, command.name)
    return Stream(url=words[-1]) if words else UNKNOWN


def _mail(command: Command) -> Stream:
    given = command.options("-s -a -A -c -b -r -f --to --from --attach --body --server")
    recipients = [*given.operands, *given.values("-c -b --to")] or ["the recipients in the message"]
    data = joined([command.stdin, *(_upload(command, word) for word in given.values("-a -A --attach"))])
    for recipient in recipients:
        network.send(command.scene, command.name, recipient, data)
    return NOTHING


def _to_a_service(command: Command) -> Stream:
    """Clients that call a method of a server, or hand a message to a broker."""
    given = command.options("-h -b -t -m -d -H -p --bootstrap-server --topic -proto", clusters=False)
    address = given.value("-h -b --bootstrap-server") or "".join(given.operands[:1])
    method = "".join(given.operands[1:2]).rpartition("/")[2]
    looks = (command.name == "grpcurl" and not _CHANGING_METHOD.match(method)) or given.has("-C -L")
    if looks or network.is_local(address) or "." not in address:
        command.scene.add(Kind.RUN, Stakes.ORDINARY, command.name, [address])
    else:
        network.send(command.scene, f"{command.name} {method}".strip(), address, command.stdin)
    return UNKNOWN


def _interactive_copy(command: Command) -> Stream:
    given = command.options("-b -i -P -o -u -e -c")
    script = " ".join([command.stdin.text or "", *given.values("-e -c")])
    address, sent = "".join(given.operands[:1]), re.findall(r"\bm?put\s+(?:-r\s+)?([^\s;]+)", script)
    if sent or given.has("-b") or "mirror -R" in script:
        network.send(
            command.scene, command.name, address, Stream(files=files.gather(command.scene, command.name, sent))
        )
    else:
        command.scene.add(Kind.FETCH, Stakes.ORDINARY, command.name, [address])
    return UNKNOWN


def _browser(command: Command) -> Stream:
    for word in command.options("-a").operands:
        if "://" in word:
            network.request(command.scene, command.name, word)
    command.scene.add(Kind.RUN, Stakes.ORDINARY, command.name)
    return UNKNOWN


HANDLERS: dict[str, Handler] = table(
    {
        "curl": _curl,
        "wget aria2c": _wget,
        "http https xh": _httpie,
        "scp rsync": _remote_copy,
        "nc ncat netcat socat telnet": _socket,
        "dig nslookup host drill ping ping6 traceroute whois": _look_up,
        "mail mailx sendmail mutt msmtp swaks": _mail,
        "grpcurl mosquitto_pub kcat kafkacat kafka-console-producer kafka-console-producer.sh": _to_a_service,
        "sftp ftp lftp tftp": _interactive_copy,
        "open xdg-open lynx w3m": _browser,
    }
)
