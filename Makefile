# Every target sets up what it needs in .venv. ARGS adds options: make reproduce ARGS="core --jobs 1"
PYTHON ?= python3
OLD ?= default
NEW ?= latest
SERVERS ?= langgraph-dev aegra aegra-redis fastapi ag-ui

BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
# Tests also wait, for browsers, servers and timeouts, so there is one worker more than there are cores.
WORKERS ?= $(shell $(PYTHON) -c 'import os; print(min(os.cpu_count() + 1, 4))')
PYTEST = $(BIN)/python -m pytest --numprocesses $(WORKERS) --dist loadfile
COMPILE := $(BIN)/uv pip compile --quiet pyproject.toml --universal --python-version 3.11 \
	--generate-hashes --no-header --no-annotate

.DEFAULT_GOAL := help
.PHONY: help setup reproduce sweep savers servers cost compare verify test test-slow test-doors lint bench evidence docs locks clean bytecode

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-10s %s\n", $$1, $$2}' Makefile

setup: .venv/harness-installed ## Install the harness; the command is .venv/bin/replayproof

reproduce: setup ## Run the catalogue on requirements.lock; receipts and report go under reports/
	$(BIN)/replayproof run --env requirements.lock $(ARGS)

sweep: setup ## Kill at every point, on SQLite
	$(BIN)/replayproof run sweep --store sqlite $(ARGS)

savers: setup ## Test six published savers on local servers; needs micromamba
	$(BIN)/python examples/savers/survey $(ARGS)

servers: setup ## Test five servers, archive the run and write its table; needs Python 3.12, PostgreSQL and Redis
	rm -rf reports/latest-servers
	$(BIN)/replayproof run servers --env locks/servers.lock $(SERVERS:%=--store %) --out reports/latest-servers $(ARGS)
	rm -rf reports/servers && mkdir reports/servers
	$(BIN)/replayproof archive reports/latest-servers --compress -o reports/servers/evidence.zip
	$(BIN)/python examples/servers/write_table.py

cost: setup ## Measure what each store costs
	$(BIN)/replayproof run core --cost $(ARGS)

compare: setup ## Compare two releases or saved runs: make compare OLD=1.2.12 NEW=latest
	$(BIN)/replayproof compare "$(OLD)" "$(NEW)" $(ARGS)

verify: setup ## Check the evidence in reports/, and reproduce the core run
	$(BIN)/replayproof verify reports/default-vs-latest/evidence.zip
	$(BIN)/replayproof verify reports/servers/evidence.zip
	$(BIN)/replayproof verify reports/core --rerun

test: .venv/tools-installed bytecode ## Run the tests
	$(PYTEST) $(ARGS)

test-slow: .venv/tools-installed bytecode ## Run the long tests: other releases, planted savers, installs, docs
	$(PYTEST) -m "slow and not doors" $(ARGS)

test-doors: .venv/tools-installed bytecode ## Check the other sound apps and generated graphs behind the door, on both databases
	$(PYTEST) -m doors --dist worksteal $(ARGS)

lint: .venv/tools-installed ## ruff on all code, mypy on the source, and the import contract
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/tools-installed ## Measure speed against baselines; needs a quiet machine
	$(BIN)/python benchmarks/speed $(ARGS)

evidence: setup ## Replace the archived evidence in reports/
	rm -rf reports/core reports/default-vs-latest reports/comparing
	$(BIN)/replayproof run core --out reports/core
	$(BIN)/replayproof compare default locks/latest.lock --store sqlite --out reports/comparing || test $$? -eq 1
	mkdir reports/default-vs-latest
	$(BIN)/replayproof archive reports/comparing --compress -o reports/default-vs-latest/evidence.zip
	cp reports/comparing/comparison.md reports/comparing/comparison.json reports/default-vs-latest
	rm -r reports/comparing

docs: .venv/tools-installed ## Write the catalogue's page and the JSON Schemas again
	$(BIN)/python docs/write_catalogue.py
	$(BIN)/python schemas/generate.py

locks: setup ## Lock the harness's own dependencies again, after editing pyproject.toml
	$(COMPILE) --group build -o requirements/harness.txt
	$(COMPILE) --extra dask --group dev -c requirements/harness.txt -o requirements/dev.txt

clean: ## Remove .venv; runs in reports/ stay
	rm -rf .venv

# Tests start the command hundreds of times, and many CI images tell Python to keep no bytecode.
bytecode: .venv/harness-installed
	@$(BIN)/python -m compileall -q harness

.venv/harness-installed: requirements/harness.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "error: replayproof needs Python 3.11 or later. Name one: make PYTHON=python3.13" >&2; exit 2; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --require-hashes -r requirements/harness.txt
	$(INSTALL) --no-deps --no-build-isolation --editable .
	@touch $@

.venv/tools-installed: .venv/harness-installed requirements/dev.txt
	$(INSTALL) --compile-bytecode --require-hashes -r requirements/dev.txt
	@touch $@
