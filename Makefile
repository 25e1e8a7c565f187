# `make help` lists the targets. Each sets up what it needs on first use.

SAMPLE := data/synthetic
# The sample is easy, so its demo stops well short of the quick recipe's length.
SAMPLE_ITERATIONS := 240

ifneq ($(filter demo,$(MAKECMDGOALS)),)
  DATA ?= $(SAMPLE)
  RECIPE ?= quick
  ITERATIONS ?= $(if $(filter $(SAMPLE),$(DATA)),$(SAMPLE_ITERATIONS))
endif
DATA ?= data/paper
RECIPE ?= paper
RUN ?= runs/$(shell basename "$$(echo "$(DATA)" | sed 's|/photos\.csv$$||')" .csv)-$(RECIPE)
ENGINE ?= caffe

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
UV := $(or $(shell command -v uv),.tools/bin/uv)

option = $(if $(2),--$(1) $(2))
TRAIN = $(BIN)/antnet train "$(RUN)" --engine $(ENGINE) $(call option,iterations,$(ITERATIONS))

.NOTPARALLEL:
.PHONY: help demo lmdb built train-general train-specific train-transfer evaluate doctor \
	test lint format proto

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "  %-16s%s\n", $$1, $$2 }'
	@echo "Settings: DATA= RECIPE=paper|quick RUN= ENGINE= ITERATIONS= SEED= MIN_SPECIMENS="

demo: lmdb train-general train-specific train-transfer evaluate  ## every stage, on a synthetic sample or on DATA=

lmdb: $(READY) $(if $(filter $(SAMPLE),$(DATA)),$(SAMPLE)/photos.csv)  ## split the photos; write the LMDBs, the net and the solvers
	@test -e "$(DATA)" || { printf '%s\n' >&2 \
		"There are no photos at $(DATA). To get some:" \
		"  make lmdb DATA=folder    your own: a folder for each genus, or a table (docs/photos.md)" \
		"  make demo                a synthetic sample"; exit 1; }
	$(BIN)/python tools/create_lmdb.py "$(DATA)" --out "$(RUN)" --recipe $(RECIPE) --allow-unreadable \
		$(call option,seed,$(SEED)) $(call option,min-specimens,$(MIN_SPECIMENS))

built: $(READY)
	@test -f "$(RUN)/model.json" || $(MAKE) --no-print-directory lmdb

train-general: built  ## one net for all views
	$(TRAIN) general

train-specific: built  ## one net for each view
	$(TRAIN) specific

train-transfer: built  ## one net for each view, starting from the general net
	$(TRAIN) transfer

evaluate: $(READY)  ## the ensembles, and the report
	$(BIN)/antnet evaluate "$(RUN)" --engine $(ENGINE)

doctor: $(READY)  ## what this machine can run
	$(BIN)/antnet doctor

test: $(READY)  ## the tests, with real Caffe
	$(BIN)/pytest

lint: $(READY)  ## Ruff, mypy, the import layers, and the worker's Python 3.6
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/vermin --target=3.6- --eval-annotations --violations --no-tips antnet/engines/pycaffe/worker.py

format: $(READY)
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

proto: $(READY)
	$(BIN)/python -m grpc_tools.protoc -I. --python_out=. --pyi_out=. antnet/formats/caffe.proto

$(SAMPLE)/photos.csv: | $(READY)
	$(BIN)/antnet sample --out $(SAMPLE)

$(READY): pyproject.toml uv.lock .python-version | $(UV)
	UV_PROJECT_ENVIRONMENT=$(VENV) $(UV) sync --frozen
	@touch $@

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv
