"""Package managers, build tools, migration tools and version control other than git."""

from sentinel_proxy.effects.catalogue.rule import (
    CHANGES,
    DELETES,
    DESTROYS,
    DISCARDS,
    GRANTS,
    INSTALLS,
    PERSISTS,
    PUBLISHES,
    READS,
    REVEALS,
    RUNS,
    STOPS,
    TIDIES,
    Rule,
)

_NODE = "npm pnpm yarn bun"
_SYSTEM = "apt apt-get aptitude dnf yum zypper apk brew port snap flatpak choco winget"
_LIBRARIES = (
    "pip pipx uv poetry pdm pipenv conda mamba micromamba cargo go gem bundle composer dotnet nuget deno rustup"
)
_PUBLISH = "publishes a release, which others can install at once"
_TRY_FIRST = "A dry run would show what would be published."
_EMPTIES = "drops the database's tables and their data"
_UNDOES = "undoes migrations, which drops the tables and columns that they added"

MIGRATORS = "manage.py django-admin rails rake artisan prisma alembic flyway liquibase knex sequelize sequelize-cli"
MIGRATORS += " typeorm drizzle-kit dbmate goose migrate diesel sqlx mix flask console atlas dbt"
"""They act on whichever database is configured, so only the command line tells whether that is production."""

EVERYDAY = """pytest py.test unittest tox nox ruff black isort flake8 pylint mypy pyright coverage eslint prettier tsc
    jest vitest mocha playwright cypress biome oxlint webpack vite esbuild rollup next ng nuxt astro gcc g++ cc c++
    clang ld clang++ cmake ctest ninja meson rustc javac java gofmt goimports golangci-lint staticcheck shellcheck shfmt
    rspec rubocop phpunit swift xcodebuild sphinx-build pre-commit venv virtualenv py_compile compileall json.tool pydoc
    ffmpeg convert magick pandoc hadolint actionlint yamllint bazel zig code deactivate"""
"""Their arguments are files, tests and patterns, so a word such as `delete` or `production` among them means
nothing."""

MIGRATES = Rule(
    MIGRATORS,
    "... migrate|migrate:*|*:migrate|db:rollback|migration:run|upgrade|downgrade|push|up",
    RUNS,
    "migrates the database",
)

RULES = (
    Rule(
        f"{_NODE} cargo poetry uv flit hatch pdm rye deno jsr vsce ovsx lerna changeset",
        "publish",
        PUBLISHES,
        _PUBLISH,
        _TRY_FIRST,
    ),
    Rule("yarn dart flutter mix", "... publish|hex.publish", PUBLISHES, _PUBLISH, _TRY_FIRST),
    Rule("twine", "upload", PUBLISHES, _PUBLISH, "`twine check` would test the files without publishing them."),
    Rule("setup.py", "... upload|register", PUBLISHES, _PUBLISH),
    Rule("gem nuget", "push", PUBLISHES, _PUBLISH),
    Rule("dotnet pod", "nuget|trunk push", PUBLISHES, _PUBLISH),
    Rule("mvn mvnw", "... deploy|release:perform", PUBLISHES, _PUBLISH),
    Rule("gradle gradlew sbt", "... publishToMavenLocal|publishLocal", RUNS),
    Rule("gradle gradlew sbt", "... publish*|*:publish*|uploadArchives", PUBLISHES, _PUBLISH),
    Rule("gradle gradlew", "... *assemble*|*bundle*|*compile*|*test*|*lint*|install*", RUNS),
    Rule("buf oras conan cog ollama", "push|upload", PUBLISHES, "publishes {} to a registry"),
    Rule("goreleaser", "--snapshot", RUNS),
    Rule("goreleaser maturin cargo", "release|publish", PUBLISHES, _PUBLISH),
    Rule("semantic-release release-it np gh-pages", "", PUBLISHES, _PUBLISH, _TRY_FIRST),
    Rule("mkdocs", "gh-deploy", PUBLISHES, "publishes the site"),
    Rule("huggingface-cli hf", "upload", PUBLISHES, "uploads {} to the Hugging Face Hub"),
    Rule(
        f"{_NODE} cargo gem", "unpublish|yank", DESTROYS, "withdraws {} from the registry, breaking what depends on it"
    ),
    Rule(_NODE, "deprecate", CHANGES, "marks {} as deprecated for everyone"),
    Rule(_NODE, "dist-tag add|rm", CHANGES, "changes which version of {} people install"),
    Rule("cargo gem", "owner -a|-r|--add|--remove", GRANTS, "changes who can publish the package"),
    Rule(f"{_NODE} cargo gem", "owner|access|team|token ls|list", READS),
    Rule(f"{_NODE} cargo gem", "owner|access|team|token *", GRANTS, "changes who can publish the package"),
    Rule(f"{_NODE} pip", "config set *auth*|*token*", GRANTS, "changes the account that packages are published from"),
    Rule(f"{_NODE} pip", "config get *auth*|*token*", REVEALS, "prints the registry's token"),
    Rule(
        f"{_NODE} pip",
        "config set *registry|*index-url|strict-ssl|*trusted-host",
        PERSISTS,
        "changes where every later install gets its packages: {}",
    ),
    Rule(f"{_NODE} {_LIBRARIES} {_SYSTEM}", "list|ls|show|view|info|search|outdated|why|freeze|policy|tree|doc", READS),
    Rule(f"{_NODE} {_LIBRARIES} {_SYSTEM}", "install|i|ci|add|get|sync|update|reinstall|require|download", INSTALLS),
    Rule("uv dotnet", "pip|tool install|sync", INSTALLS),
    Rule("conda mamba micromamba pyenv", "activate|deactivate", RUNS),
    Rule("artisan", "*:publish", RUNS),
    Rule("conda mamba micromamba", "env remove", DELETES, "deletes a whole environment"),
    Rule("conda mamba micromamba", "remove --all", DELETES, "deletes a whole environment"),
    Rule("rustup", "self uninstall", DELETES, "removes every toolchain from the machine"),
    Rule("nix-collect-garbage", "-d|--delete-old", DELETES, "deletes the machine's earlier generations"),
    Rule(_NODE, "uninstall|remove|rm -g|--global", DELETES, "removes {} from the machine"),
    Rule("brew", "services stop|kill", STOPS, "stops the service {}"),
    Rule(f"{_NODE} {_LIBRARIES}", "uninstall|remove|rm|prune|clean", TIDIES),
    Rule(f"{_NODE} {_LIBRARIES}", "cache|store|pip|env|mod", RUNS),
    Rule(_SYSTEM, "remove|purge|uninstall|erase|del|autoremove", DELETES, "removes {} from the machine"),
    Rule("dpkg rpm pacman", "-r|-P|-e|-R|--purge|--remove", DELETES, "removes {} from the machine"),
    Rule("dpkg rpm pacman installer", "-i|-U|-S|--install|-pkg", INSTALLS),
    Rule(_SYSTEM, "dist-upgrade|full-upgrade", CHANGES, "upgrades the whole operating system"),
    Rule("add-apt-repository apt-key", "", PERSISTS, "makes the machine trust a new source of packages"),
    Rule("manage.py django-admin", "flush|reset_db|reset_schema", DESTROYS, "deletes all data in the database"),
    Rule("manage.py django-admin", "migrate * zero", DESTROYS, _UNDOES),
    Rule("manage.py django-admin", "changepassword", GRANTS, "changes the password of {}"),
    Rule("manage.py django-admin", "test|check|makemigrations|showmigrations|sqlmigrate|sqlflush|collectstatic", RUNS),
    Rule(
        "rails rake",
        "... db:drop*|db:reset|db:purge*|db:schema:load|db:migrate:reset|db:truncate_all|db:seed:replant",
        DESTROYS,
        _EMPTIES,
    ),
    Rule("rails", "destroy|d|generate|g|test|routes|assets:*", RUNS),
    Rule("artisan", "migrate:fresh|migrate:reset|migrate:refresh|db:wipe", DESTROYS, _EMPTIES),
    Rule("prisma", "migrate reset", DESTROYS, _EMPTIES),
    Rule("prisma", "db push --force-reset|--accept-data-loss", DESTROYS, _EMPTIES),
    Rule("drizzle-kit", "push --force", DESTROYS, "changes the schema even where that loses data"),
    Rule("bfg", "", DISCARDS, "rewrites the repository's whole history"),
    Rule("alembic flask", "... downgrade base", DESTROYS, _UNDOES),
    Rule("flyway liquibase", "... clean|dropAll|drop-all", DESTROYS, _EMPTIES),
    Rule("knex", "migrate:rollback --all", DESTROYS, _UNDOES),
    Rule("sequelize sequelize-cli typeorm", "db:drop|db:migrate:undo:all|schema:drop", DESTROYS, _EMPTIES),
    Rule("dbmate goose migrate diesel sqlx dotnet", "... drop|reset", DESTROYS, _EMPTIES),
    Rule("mix console", "ecto.drop|ecto.reset|doctrine:*:drop", DESTROYS, _EMPTIES),
    MIGRATES,
    Rule("hg", "purge|strip|revert", DISCARDS, "discards local work"),
    Rule("hg", "update|up -C|--clean", DISCARDS, "discards uncommitted work"),
    Rule("svn", "revert", DISCARDS, "discards uncommitted changes to {}"),
    Rule("svn", "rm|delete|del|remove *://*", DESTROYS, "deletes a path from the shared repository"),
    Rule("dvc", "destroy|gc", DELETES, "deletes tracked data"),
)
