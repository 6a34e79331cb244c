# `make run` and `make test` need nothing but make and a way to get uv.

PYTHON ?= >=3.12
UV := $(shell uv --version >/dev/null 2>&1 && echo uv || echo .tools/bin/uv)
BIN := .venv/bin
# uv downloads a Python only if it finds none, and pyenv hides all but its current one.
PYENV_BINS := $(shell ls -dr "$$(pyenv root 2>/dev/null)"/versions/3.1[2-9]*/bin 2>/dev/null | tr '\n' :)

.PHONY: setup run test test-team lint demo benchmark train pin clean

setup: .venv/.ready

run: setup
	$(BIN)/sentinel-proxy serve $(ARGS)

test: setup
	PATH="$(abspath .tools/bin):$$PATH" $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile -m 'not team' $(ARGS)

# Two proxies behind HAProxy, on PostgreSQL.
test-team: setup
	tests/install-programs postgresql haproxy
	$(BIN)/pytest -m team $(ARGS)

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: setup
	$(BIN)/python -m demo $(ARGS)

benchmark: setup
	$(BIN)/python -m lab.speed $(ARGS)

# make train CORPUS=folder
train: setup
	$(UV) run --no-project --with-requirements lab/detector/requirements.txt python -m lab.detector.train $(CORPUS) $(ARGS)

pin: | $(filter .tools/%,$(UV))
	PATH="$(PYENV_BINS)$$PATH" $(UV) pip compile --quiet --universal --python-version 3.12 --no-header --no-annotate --all-extras --group dev \
		pyproject.toml --output-file constraints.txt

clean:
	rm -rf .venv .tools

.venv/.ready: pyproject.toml constraints.txt | $(filter .tools/%,$(UV))
	test -x $(BIN)/python || PATH="$(PYENV_BINS)$$PATH" $(UV) venv --quiet --python '$(PYTHON)' .venv
	$(UV) pip install --quiet --python .venv --compile-bytecode --constraints constraints.txt --group dev -e '.[postgres]'
	touch $@

.tools/bin/uv:
	python3 -m pip install --quiet --disable-pip-version-check --target .tools uv || \
		curl -LsSf https://astral.sh/uv/install.sh | UV_UNMANAGED_INSTALL=.tools/bin sh
	test -x $@
