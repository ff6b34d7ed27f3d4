PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Python compiles the modules that are used, which is far quicker than pip compiling them all.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install browser demo lint test classes pytest soak fuzz test-clients scale \
	bench bench-explorer bench-eval bench-recall bench-people bench-lessons \
	bench-actions bench-peers-people bench-stories bench-waits train

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/affectgraph demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

browser: install
	scripts/install_browser.sh $(BIN)

test: lint pytest

classes: install
	$(BIN)/python -m affectgraph.memory.class_cache

pytest: browser classes
	$(BIN)/python -m compileall -q affectgraph
	$(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

# The soak fills a small disk of its own, so it needs Linux with user namespaces.
KILLS ?= 1000

soak: classes
	mkdir -p build/disk
	unshare --map-root-user --mount sh -c 'mount -t tmpfs -o size=2g soak build/disk && \
		$(BIN)/pytest tests/soak -s --kills $(KILLS) --small-disk $(abspath build/disk) $(ARGS)'

# Each input has two seconds, and the process 3 GB of addresses.
fuzz: install
	ulimit -v 3000000; FUZZ_TIMES=40 $(BIN)/pytest tests/fuzz $(ARGS)

# The real clients run against a mock model, with no network. It needs Linux and Node.js.
CLIENTS ?= build/clients

$(CLIENTS)/node_modules:
	npm install --prefix $(CLIENTS) @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 \
		@google/gemini-cli@0.72.0 opencode-ai@1.19.5

test-clients: install $(CLIENTS)/node_modules
	AFFECTGRAPH_HOME=$(CLIENTS)/home sh -c '$(BIN)/affectgraph start && $(BIN)/affectgraph db stop'
	scripts/offline.sh $(VENV) $(CLIENTS) pytest tests/real_clients/test_clients.py $(ARGS)

# Every benchmark prints its tables. With WRITE_FIGURES=1, a full run also writes docs/figures.md.
PROGRAMS ?= build/programs

$(PROGRAMS)/bin:
	micromamba create --yes --prefix $(abspath $(PROGRAMS)) --channel conda-forge traefik seaweedfs

scale: install $(PROGRAMS)/bin
	$(BIN)/python benchmarks/scale.py $(PROGRAMS)/bin $(ARGS)

# The peers are installed apart from the project's own environment.
.venv-bench/installed: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable . mem0ai==2.2.1 emotional-memory==0.18.1 \
		time-machine
	touch $@

bench: .venv-bench/installed
	.venv-bench/bin/python benchmarks/speed.py $(ARGS)

bench-waits: install
	PYTHONPATH=training $(BIN)/python benchmarks/waits.py $(DATA) $(ARGS)

bench-explorer: browser
	$(BIN)/python benchmarks/explorer.py

bench-eval: .venv-bench/installed
	.venv-bench/bin/python benchmarks/evaluate.py $(ARGS)

DATA ?= data

bench-recall: install
	$(BIN)/python benchmarks/evaluate.py --recall-sets $(DATA)/recall

# Training writes the shipped weights again. It takes about 40 minutes on two cores.
OUT ?= build/training

train: install
	$(BIN)/pip install --quiet --editable ".[train]"
	for part in encoder reader queries cues context threads recall lessons thresholds decisions fixes; do \
		PYTHONPATH=benchmarks $(BIN)/python training/train_$$part.py $(DATA) $(OUT) || exit; done

bench-people: install
	PYTHONPATH=training $(BIN)/python benchmarks/recall_people.py $(DATA) $(NOTES:%=--notes %)

bench-peers-people: .venv-bench/installed
	PYTHONPATH=training .venv-bench/bin/python benchmarks/peers_people.py $(DATA)

bench-stories: install
	$(BIN)/python benchmarks/stories.py $(ARGS)

bench-lessons: install
	PYTHONPATH=training $(BIN)/python benchmarks/lessons.py $(DATA)

bench-actions: install
	PYTHONPATH=training $(BIN)/python benchmarks/actions.py $(DATA) build/actions
