PYTHON ?= python3
DATABASE ?= sqlite
PACKAGES := airlock_core audit broker calibration evidence taxonomy
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --constraint requirements.lock
# On every core and without the libraries' own tests, which takes a fraction of pip's time.
COMPILE := $(BIN)/python -m compileall -qq -j 0 -x '/tests?/' .venv/lib || true

.PHONY: run test agents check format lock schema

run: .venv/installed
	$(BIN)/airlock demo

# With DATABASE=postgresql, the tests that use a database run on PostgreSQL and Redis, which they start themselves.
# Three workers keep two cores busy, since a test often waits. On PostgreSQL a third costs more to set up than it saves.
test: .venv/installed-dev tests/node/node_modules/.installed agents
	AIRLOCK_TEST_DATABASE=$(DATABASE) $(BIN)/python -m pytest -q --dist loadgroup \
		$(if $(filter postgresql,$(DATABASE)),-n 2 -m database,-n 3)

# The real agent libraries that tests run. They have an environment of their own, so their pins bind nothing else.
agents: tests/agents/.venv/installed

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint --check --lint --quiet $(PACKAGES)
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry --no-ansi .

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .
	-$(BIN)/djlint --reformat --quiet $(PACKAGES)

lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-strip-markers --no-header --no-annotate \
		--no-emit-package airlock-oversight --output-file requirements.lock pyproject.toml
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--excludes tests/agents/unused.txt --output-file tests/agents/requirements.lock tests/agents/requirements.in

schema: .venv/installed
	$(BIN)/python manage.py spectacular --settings tests.settings --fail-on-warn --file docs/openapi.yaml

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable .
	@$(COMPILE)
	touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable ".[dev]"
	@$(COMPILE)
	touch .venv/installed $@

tests/node/node_modules/.installed: tests/node/package.json
	@if command -v npm >/dev/null; then \
		cd tests/node && npm install --silent --no-audit --no-fund --ignore-scripts && touch node_modules/.installed; \
	else echo "Without npm, the tests that need Node's packages skip."; fi

tests/agents/.venv/installed: tests/agents/requirements.lock
	$(PYTHON) -m venv --clear tests/agents/.venv
	tests/agents/.venv/bin/python -m pip install --quiet --disable-pip-version-check --no-compile --no-deps --requirement $<
	touch $@
