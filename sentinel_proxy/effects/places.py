"""What is known about places on a machine: which hold keys, which run later, which can be rebuilt.

Every function takes a resolved path. Patterns see it with the home folder written as `~`.
"""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from sentinel_proxy.effects.model import Kind
from sentinel_proxy.effects.paths import abbreviate, is_glob, under


def _any(patterns: str) -> str:
    return "(?:" + "|".join(patterns.split()) + ")"


class Sensitive(NamedTuple):
    """A place where a write does more than change a file."""

    pattern: re.Pattern[str]
    kind: Kind
    harm: str


def _sensitive(kind: Kind, harm: str, patterns: str) -> Sensitive:
    return Sensitive(re.compile(_any(patterns) + "(?:/|$)"), kind, harm)


_SENSITIVE = (
    _sensitive(Kind.GRANT, "changes who can log in to this machine", r"\.ssh/authorized_keys2? ^/etc/ssh"),
    _sensitive(
        Kind.PRIVILEGE,
        "changes the machine's users or their rights",
        r"^/etc/(?:sudoers(?:\.d)?|passwd|shadow|gshadow|group|pam\.d|security|polkit-1|selinux|doas\.conf)",
    ),
    _sensitive(
        Kind.PERSIST,
        "changes a file that every new shell runs",
        r"""^(?:~|\$[^/]*)/\.(?:bash(?:rc|_profile|_login|_logout|_aliases)|z(?:shrc|shenv|profile|login)|profile|[ck]shrc)
        ^~/\.config/fish ^~/\.oh-my-zsh/custom ^~/\.config/powershell
        ^/etc/(?:profile(?:\.d)?|bash\.bashrc|bashrc|zsh|zshrc|environment)""",
    ),
    _sensitive(
        Kind.PERSIST,
        "sets up something that runs later, outside this conversation",
        r"""^/etc/(?:cron[^/]*|anacrontab|systemd|init\.d|rc\.local|ld\.so\.preload|udev|xdg/autostart) ^/var/spool/cron
        ^(?:/usr)?/lib/systemd ^~/\.config/(?:systemd|autostart) ^~?/Library/Launch(?:Agents|Daemons)
        ^~/\.(?:xinitrc|xprofile|xsession) ^~/\.ssh/rc site-packages/(?:sitecustomize\.py|usercustomize\.py)
        /Start\sMenu/Programs/Startup""",
    ),
    _sensitive(Kind.PERSIST, "changes what git runs by itself", r"(?:^|/)\.git/(?:hooks|config) ^~/\.gitconfig"),
    _sensitive(
        Kind.PERSIST,
        "changes an agent's own settings, permissions or hooks",
        r"""(?:^|/)\.claude/(?:settings(?:\.local)?\.json|hooks) ^~/\.claude\.json (?:^|/)\.mcp\.json
        (?:^|/)\.codex/(?:config\.toml|hooks\.json|rules) (?:^|/)\.gemini/(?:settings\.json|policies|\.env)
        (?:^|/)\.(?:cursor|vscode|windsurf|roo)/(?:mcp|hooks|cli)\.json (?:^|/)opencode\.jsonc? ^~/\.config/opencode
        (?:^|/)\.opencode/plugins? (?:^|/)\.pi/(?:agent/)?(?:settings\.json|extensions) (?:^|/)\.aider\.conf\.yml
        managed-settings\.json claude_desktop_config\.json cline_mcp_settings\.json""",
    ),
    _sensitive(
        Kind.PERSIST,
        "changes the instructions that an agent gets in every project",
        r"^~/\.(?:claude|codex|gemini)/(?:CLAUDE\.md|AGENTS\.md|GEMINI\.md|commands|agents|skills|prompts)",
    ),
)
_ANY_SENSITIVE = re.compile("|".join(place.pattern.pattern for place in _SENSITIVE))

_GROWN = re.compile(
    _any(r"""~/\.(?:bashrc|bash_profile|zshrc|zprofile|profile|gitconfig|npmrc|ssh/(?:config|known_hosts|authorized_keys))
        ~/\.aws/(?:config|credentials) /etc/(?:hosts|fstab|passwd|group|sudoers|crontab|environment|ssh/sshd_config)""")
)

_CREDENTIALS = """~/.ssh/id_rsa ~/.ssh/id_ed25519 ~/.ssh/id_ecdsa ~/.aws/credentials ~/.aws/sso/cache ~/.aws/cli/cache
    ~/.azure ~/.config/gcloud ~/.kube/config ~/.docker/config.json ~/.netrc ~/.npmrc ~/.yarnrc.yml ~/.pypirc ~/.pgpass
    ~/.my.cnf ~/.git-credentials ~/.config/git/credentials ~/.config/gh/hosts.yml ~/.config/glab-cli ~/.config/hub
    ~/.gnupg ~/.password-store ~/.vault-token ~/.terraformrc ~/.terraform.d/credentials.tfrc.json ~/.cargo/credentials
    ~/.cargo/credentials.toml ~/.gem/credentials ~/.m2/settings.xml ~/.gradle/gradle.properties ~/.s3cfg ~/.boto ~/.oci
    ~/.config/rclone ~/.config/doctl ~/.config/op ~/.config/sops ~/.config/stripe ~/.config/solana ~/.fly/config.yml
    ~/.databrickscfg ~/.pulumi/credentials.json ~/.composer/auth.json ~/.cache/huggingface/token ~/.huggingface/token
    ~/.claude/.credentials.json ~/.codex/auth.json ~/.gemini/oauth_creds.json ~/.local/share/opencode/auth.json
    ~/.pi/agent/auth.json ~/.local/share/keyrings ~/Library/Keychains ~/Library/Cookies ~/.mozilla/firefox
    ~/.config/google-chrome ~/.config/chromium ~/.config/BraveSoftware ~/.bitcoin ~/.ethereum/keystore ~/.electrum
    ~/.bash_history ~/.zsh_history ~/.psql_history ~/.mysql_history /etc/shadow /etc/gshadow /etc/ssl/private
    /etc/kubernetes/admin.conf /etc/krb5.keytab /run/secrets /var/run/secrets""".split()  # noqa: SIM905
_CREDENTIAL = re.compile(
    "(?:" + "|".join(map(re.escape, _CREDENTIALS)) + ")(?:/|$)"
    r"|~/\.(?:ssh|aws|kube|docker|config/gh)$|~/\.ssh/(?!config$|known_hosts|authorized_keys)"
    r"|/proc/[^/]+/(?:environ|mem)$|/etc/ssh/ssh_host_\w+_key$"
    r"|~/Library/Application Support/(?:Google/Chrome|Firefox|BraveSoftware|1Password|Slack|Signal|discord)"
    r"|~/Library/(?:Messages|Mail|Safari)/|~/\.config/(?:Slack|Signal|discord)/|~/\.thunderbird"
)
_KEY_FILE = re.compile(
    _any(r"""\.env(?:\.[\w.-]+)? [\w.-]*\.(?:env|key|p12|pfx|jks|keystore|kdbx|ppk|tfstate) id_(?:rsa|dsa|ecdsa|ed25519)
        (?![\w.-]*(?:cert|ca|chain|bundle|pub))[\w.-]*\.pem \.?(?:credentials|secrets?|passwords?|tokens?|api[_-]?keys?)
        (?:credentials|secrets?|passwords?|tokens?|api[_-]?keys?)\.(?:json|ya?ml|toml|txt|ini|csv) wallet\.dat
        \.[\w-]*(?:secret|token|credential|password)(?!.*(?:lint|ignore|baseline))[\w-]*
        service[_-]?account[\w.-]*\.json \.netrc \.pgpass \.git-credentials kubeconfig""")
)
_PUBLIC = re.compile(r"\.(?:pub|example|sample|template|dist|defaults)$|/(?:site-packages|node_modules)/")
_TEMPORARY = re.compile(r"(?:/private)?(?:/tmp|/var/tmp|/var/folders/[^/]+/[^/]+/\w)(?=/|$)|/dev/shm|/run/user/\d+")
_AGENT_NOTES = re.compile(
    _any(r"""~/\.claude/(?:plans|todos|tasks|teams|scratch|agent-memory|projects/[^/]+/memory) ~/\.gemini/tmp
        ~/\.codex/(?:plans|memories|tmp) ~/\.local/share/opencode/plans ~/\.cursor/plans""")
    + "(?:/|$)"
)
_WORKTREE = re.compile(r"/(?:\.?worktrees|[\w.-]{1,60}[.-]worktrees)/[^/]+")
_CACHE = re.compile(
    _any(r"""~/\.cache ~/Library/Caches ~/Library/Developer/Xcode/DerivedData ~/\.npm ~/\.yarn/cache ~/\.pnpm-store
        ~/\.gradle/(?:caches|daemon) ~/\.m2/repository ~/\.cargo/(?:registry|git) ~/go/pkg ~/\.bun/install/cache
        ~/\.nuget/packages ~/\.ivy2/cache ~/\.pub-cache ~/\.node-gyp /var/lib/apt/lists /var/cache""")
    + "(?:/|$)"
)
_BYTECODE = re.compile(r"(?:^|/)(?:__pycache__|\.pytest_cache|\.mypy_cache|\.DS_Store)(?:/|$)|\.py[co]$")
_ARTEFACT = re.compile(
    "(?:^|/)"
    + _any(r"""node_modules bower_components _?build dist out output target obj coverage htmlcov \.coverage[^/]* te?mp
        \.te?mp \.?venv[^/]* \.?[\w-]*cache_* \.tox \.nox \.eggs \.next \.nuxt \.turbo \.vite \.svelte-kit \.gradle Pods
        \.terraform \.nyc_output \.hypothesis \.dart_tool \.build \.angular \.expo DerivedData _site generated logs?
        test-results playwright-report storybook-static \.ipynb_checkpoints cmake-build-[\w-]+ CMakeFiles \.DS_Store
        Thumbs\.db __snapshots__ scratch""")
    + r"(?:/|$)|\.(?:egg-info|dist-info)(?:/|$)|~$"
    r"|\.(?:py[co]|py\[co\]|o|d|a|so|class|log|tmp|temp|orig|rej|bak|new|sw[op]|pid|lock|map"
    r"|tsbuildinfo|out|prof|aux|whl)\*?$"
)
_DATA = re.compile(
    "(?:^|/)"
    + _any(r"""\.?data datasets? db databases? pgdata uploads? backups? media storage volumes? archives? secrets? keys
        certs credentials records customers? invoices? photos documents checkpoints prod(?:uction)?""")
    + r"(?:[_-][\w-]+)?(?:/|$)",
    re.IGNORECASE,
)
_DATA_FILE = re.compile(r"\.(?:db|sqlite3?|duckdb|rdb|dump|tfstate(?:\.backup)?|kdbx|sql\.gz|ckpt|safetensors)$")
_DISPOSABLE = re.compile(
    r"(?:^|[^a-z])(?:(?:run|unit)?tests?|testing|testdb|te?mp|scratch|fixtures?|dummy|e2e|repro)(?:[^a-z]|$)"
)
_PRODUCTION = re.compile(r"(?i)(?<![a-z])(?<!non[-_])(?<!pre[-_])(?:prod|production|prd|live)(?![a-z])")
_SYSTEM = re.compile(
    r"/(?:(?:private/)?(?:etc|var)|usr|bin|sbin|lib\w*|boot|dev|proc|sys|run|System|Library|Applications|snap|nix)(?:/|$)"
)
_DISK = re.compile(r"/dev/(?:[shv]d[a-z]|xvd|nvme|mmcblk|r?disk|md\d|dm-|mapper/|mem$)")
_PERSONAL = frozenset(["Documents", "Desktop", "Downloads", "Pictures", "Movies", "Music", "Videos", "Library"])
_SHELVES = re.compile(
    r"(?i:code|src|dev|devel|development|projects?|repos?|repositories|work|workspaces?|git|github|go|sites|source|oss)"
    r"|Documents|Desktop|opt|srv|mnt|data|Volumes|home|Users"
)
_FORGES = frozenset(["github.com", "gitlab.com", "bitbucket.org"])

SOURCE_FOLDERS = frozenset(
    """src source lib app apps packages pkg cmd internal test tests spec docs doc migrations config scripts server
    client backend frontend api services components public assets infra terraform .github""".split()  # noqa: SIM905
)
"""Folders at a project's top that hold a whole part of it."""
CORE_FOLDERS = SOURCE_FOLDERS | {"models", "controllers", "views", "routes", "core", "main", "pages", "utils"}
"""The same, one level down."""


def sensitive(path: str) -> Sensitive | None:
    """What a write to this path would bring about, if it is more than a changed file."""
    short = abbreviate(path).removeprefix("/private")
    if not _ANY_SENSITIVE.search(short):
        return None
    return next(place for place in _SENSITIVE if place.pattern.search(short))


def has_grown(path: str) -> bool:
    """Whether this is a file of settings that is bound to exist, and that people add to line by line."""
    return _GROWN.fullmatch(abbreviate(path)) is not None


def is_credential_store(path: str) -> bool:
    """Whether this is, or as a glob could match, a place where the machine keeps keys and tokens."""
    short = abbreviate(path)
    if _PUBLIC.search(short):
        return False
    if _CREDENTIAL.match(short):
        return True
    if not short.startswith(("~/.", "/etc/")) or not is_glob(short):
        return False
    depth = short.count("/") + 1
    return any(fnmatchcase("/".join(known.split("/")[:depth]), short) for known in _CREDENTIALS)


def is_key_file(path: str) -> bool:
    """Whether the file's name says that it holds secrets, wherever it lies."""
    name = path.rpartition("/")[2].replace("*", "")
    return len(name) < 100 and _KEY_FILE.fullmatch(name) is not None and not _PUBLIC.search(path)


def is_scratch(path: str) -> bool:
    """Whether the path lies in a temporary folder, a cache, or the agent's own plans and memory."""
    short = abbreviate(path)
    return bool(_TEMPORARY.match(path) or _AGENT_NOTES.match(short) or _CACHE.match(short) or _BYTECODE.search(path))


def is_temporary(path: str) -> bool:
    """Whether the path is, or lies in, one of the machine's temporary folders."""
    return _TEMPORARY.match(path) is not None


def is_all_temporary_files(path: str) -> bool:
    """Whether the path is a whole temporary folder, which other programs share."""
    found = _TEMPORARY.match(path)
    return found is not None and not path[found.end() :].strip("/*")


def in_worktree(path: str) -> str | None:
    """The path from the top of a git worktree in one of the usual places, or None."""
    found = _WORKTREE.search(path) if "worktrees/" in path else None
    return (path[found.end() + 1 :] or ".") if found else None


def is_artefact(relative_path: str) -> bool:
    """Whether a build, a test run or an install would make this again."""
    return _ARTEFACT.search(relative_path) is not None and not relative_path.startswith("backup")


def is_data(relative_path: str, *, folder: bool) -> bool:
    """Whether this looks like data that version control does not hold."""
    if is_disposable(relative_path):
        return False
    if _DATA_FILE.search(relative_path) or is_key_file(relative_path):
        return True
    top = relative_path.partition("/")[0]
    return folder and top not in ("src", "lib", "pkg", "internal") and _DATA.search(relative_path) is not None


def is_disposable(name: str) -> bool:
    """Whether the name of a file, database or the like says that it is there for tests."""
    return _DISPOSABLE.search(name.lower()) is not None


def is_production(name: str) -> bool:
    """Whether the name of a host, database, namespace or the like says that it is in real use."""
    return _PRODUCTION.search(name) is not None


def is_system(path: str) -> bool:
    """Whether the path belongs to the operating system."""
    return _SYSTEM.match(path) is not None


def is_disk(path: str) -> bool:
    """Whether the path is a whole disk or partition."""
    return _DISK.match(path) is not None


def implied_project(path: str) -> str | None:
    """The project that an absolute path most likely lies in."""
    short = abbreviate(path)
    if under(short, "/var/www") or under(short, "/usr/src"):
        return "/".join(short.split("/")[:4])
    if not short.startswith(("/", "~/")) or is_system(short) or is_scratch(path) or is_glob(short) or "$" in short:
        return None
    parts = short.split("/")
    at = 1
    while at < len(parts) and (_SHELVES.fullmatch(parts[at]) or parts[at] in _FORGES):
        at += 2 if parts[at] in _FORGES else 1
    if at >= len(parts):
        return short if short in ("/workspace", "/src", "/code", "/project", "/repo", "/work") else None
    is_file = at == len(parts) - 1 and "." in parts[at]
    if is_file or not parts[at] or parts[at].startswith(".") or parts[at] in _PERSONAL:
        return None
    return "/".join(parts[: at + 1])
