# `make help` lists the targets. Each sets up what it needs on first use.

SAMPLE := data/synthetic
# The sample is easy, so its demo stops well short of the quick recipe's length.
SAMPLE_ITERATIONS := 400

PAPER_DATA := data/paper
DATA_IS_GIVEN := $(DATA)

ifneq ($(filter demo,$(MAKECMDGOALS)),)
  DATA ?= $(SAMPLE)
  RECIPE ?= quick
  ITERATIONS ?= $(if $(filter $(SAMPLE),$(DATA)),$(SAMPLE_ITERATIONS))
endif
DATA ?= $(PAPER_DATA)
RECIPE ?= paper
RUN ?= runs/$(shell basename "$$(echo "$(DATA)" | sed 's|/photos\.csv$$||')" .csv)-$(RECIPE)
# Caffe, unless only torch can drive the GPU, or Caffe has no build for this machine.
ENGINE ?= auto

STARTER_DATA := $(or $(DATA_IS_GIVEN),data/starter)
MODEL ?= models/starter
MAX_PER_GENUS ?= 30
# The paper's 57.
GENERA ?= $(shell $(BIN)/python -c 'import json; \
	print(*json.load(open("antnet/paper/published.json"))["genera"], sep=",")')

DOCKER ?= docker
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
UV := $(or $(shell command -v uv),.tools/bin/uv)

option = $(if $(2),--$(1) "$(2)")
TRAIN = $(BIN)/antnet train "$(RUN)" --engine $(ENGINE) $(call option,precision,$(PRECISION))
TRAIN_NETS = $(TRAIN) $(call option,iterations,$(ITERATIONS))

.NOTPARALLEL:
.PHONY: help demo starter-model paper fetch lmdb built train-general train-specific train-transfer svm evaluate \
	docker docker-gpu doctor bench test lint format proto

help:
	@sed -n 's/^\([a-z -]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "  %-20s%s\n", $$1, $$2 }'
	@echo "Settings: DATA= RECIPE=paper|quick RUN= ENGINE= ITERATIONS= SEED= MIN_SPECIMENS="
	@echo "          PRECISION=bf16 LISTS= YES=1 DEPLOY= WEIGHTS= MODEL= GENERA= MAX_PER_GENUS= TORCH_INDEX="

demo: lmdb train-general train-specific train-transfer evaluate  ## every stage, on a synthetic sample or on DATA=

paper: $(if $(DATA_IS_GIVEN),,fetch) lmdb train-general train-specific train-transfer svm evaluate  ## the whole reproduction

starter-model: $(READY)  ## a model of the commonest genera, from a capped sample of AntWeb
	$(BIN)/antnet fetch archive --out "$(STARTER_DATA)" --genus "$(GENERA)" --caste worker \
		--max-per-genus $(MAX_PER_GENUS) $(if $(YES),--yes)
	$(BIN)/antnet fit "$(STARTER_DATA)" --out "$(MODEL)"
	@echo 'Try: $(BIN)/antnet serve "$(MODEL)"'

fetch: $(READY)  ## the paper's photos, with the authors' split
	$(BIN)/antnet fetch paper --out "$(DATA)" $(call option,lists,$(LISTS)) $(if $(YES),--yes)

lmdb: $(READY) $(if $(filter $(SAMPLE),$(DATA)),$(SAMPLE)/photos.csv)  ## split the photos; write the LMDBs, the net and the solvers
	@test -e "$(DATA)" || { printf '%s\n' >&2 \
		"There are no photos at $(DATA). To get some:" \
		"  make fetch               the paper's, from AntWeb (docs/fetching.md has other sources)" \
		"  make lmdb DATA=folder    your own: a folder for each genus, or a table (docs/photos.md)" \
		"  make demo                a synthetic sample"; exit 1; }
	$(BIN)/python tools/create_lmdb.py "$(DATA)" --out "$(RUN)" --recipe $(RECIPE) --allow-unreadable \
		$(call option,seed,$(SEED)) $(call option,min-specimens,$(MIN_SPECIMENS))

built: $(READY)
	@test -f "$(RUN)/model.json" || $(MAKE) --no-print-directory lmdb

train-general: built  ## one net for all views
	$(TRAIN_NETS) general

train-specific: built  ## one net for each view
	$(TRAIN_NETS) specific

train-transfer: built  ## one net for each view, starting from the general net
	$(TRAIN_NETS) transfer

svm: built  ## the SVM baselines, on ImageNet AlexNet or on DEPLOY= and WEIGHTS=
	$(TRAIN) svm $(call option,deploy,$(DEPLOY)) $(call option,weights,$(WEIGHTS))

evaluate: $(READY)  ## the ensembles, and the report
	$(BIN)/antnet evaluate "$(RUN)" --engine $(ENGINE)

docker docker-gpu:  ## an image with antnet and real Caffe; the second with a CUDA Caffe
	$(DOCKER) build --file docker/Dockerfile --target $(@:docker%=antnet%) --tag $(@:docker%=antnet%) \
		$(DOCKER_OPTIONS) .
	@mkdir -p data runs models
	@echo 'Try: docker run --rm $(if $(@:docker=),--gpus all )-v "$$PWD/data:/antnet/data"' \
		'-v "$$PWD/runs:/antnet/runs" $(@:docker%=antnet%) make demo'

bench: $(READY)  ## antnet beside Caffe; BENCH= takes the options of tools/bench
	$(BIN)/python -m tools.bench $(BENCH)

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
	$(BIN)/vermin --target=3.12- --violations --no-tips --quiet antnet/engines/torch antnet/formats \
		antnet/files antnet/*.py tools/bench/engines.py

format: $(READY)
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

proto: $(READY)
	$(BIN)/python -m grpc_tools.protoc -I. --python_out=. --pyi_out=. antnet/formats/caffe.proto

$(SAMPLE)/photos.csv: | $(READY)
	$(BIN)/antnet sample --out $(SAMPLE)

$(READY): pyproject.toml uv.lock .python-version | $(UV)
	UV_PROJECT_ENVIRONMENT=$(VENV) tools/install.sh $(UV)
	@touch $@

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv
