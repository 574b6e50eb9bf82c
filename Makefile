# Every target sets up what it needs: uv, the Python packages, and Kubernetes itself.
PYTHON ?= python3
VENV ?= .venv
UV := $(or $(shell command -v uv),.tools/bin/uv)
READY := $(VENV)/.ready
SANITY ?= offline
SCENARIOS ?= --all
program = python -c "from lab import programs; print(programs.$(1))"

export PATH := $(abspath $(VENV))/bin:$(PATH)
export PYTHONPATH := $(CURDIR)/tests
export PYTHONWARNINGS := ignore:DSA is deprecated
export UV_SYSTEM_CERTS := 1
unexport KUBECONFIG PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all check linters lint lint-yaml sanity pytest matrix oldest molecule cores playbooks bench shell pins docs

demo: $(READY)
	@python -m lab ansible-playbook demo/demo.yml demo/stack.yml demo/preflight.yml

test: $(READY)
	$(MAKE) --jobs=3 pytest quiet-lint quiet-molecule SCENARIOS=

# What `test` leaves out repeats its tests for other versions, ways of installing, old sites and seeds.
test-all: test
	$(MAKE) --jobs=2 matrix quiet-molecule
	$(MAKE) --jobs=2 --output-sync cores oldest

# Several clusters share the cores. With one thread each, an idle one costs a third; and they collect garbage less often.
pytest matrix oldest molecule playbooks: export GOMAXPROCS := 1
pytest matrix oldest molecule playbooks: export GOGC := 400

# For work in progress: what needs no cluster, and is quick.
check: linters
	pytest -n 2 --dist worksteal -m "not cluster"

linters: $(READY)
	ruff check
	ruff format --check
	mypy
	lint-imports --no-cache --no-logo

lint: sanity linters lint-yaml

lint-yaml: $(READY)
	ansible-lint
	antsibull-docs lint-collection-docs --plugin-docs --skip-rstcheck .
	antsibull-changelog lint-changelog-yaml --strict changelogs/changelog.yaml
	"$$($(call program,actionlint()))" .github/workflows/*.yml

sanity: $(READY)
	python -m support.sanity $(SANITY)

# More workers than cores, since tests wait for the cluster for most of their time.
pytest: $(READY)
	pytest -n 6 --dist loadgroup -m "not matrix"

matrix: $(READY)
	pytest -n 4 --dist loadgroup -m matrix

oldest: $(READY)
	CONVOY_K8S_VERSION=1.25 pytest -m oldest

molecule: $(READY)
	python -m lab python -m support.stage molecule test $(SCENARIOS)

# Beside pytest. The linters have no timeouts, so they take only the time that it leaves.
quiet-lint: NICE := nice -n 19
quiet-%:
	@said="$$($(NICE) $(MAKE) $* 2>&1)" || { printf '%s\n' "$$said"; exit 1; }; echo "$* has passed"

# `pytest` runs playbooks with the oldest ansible-core. The pins give 2.19 on Python 3.11, and the newest on 3.14.
cores: $(READY)
	$(MAKE) playbooks
	$(MAKE) playbooks VENV=.venv-3.14 PYTHON_VERSION="$$($(call program,python('3.14')))"

playbooks: $(READY)
	CONVOY_CORE=own pytest -n 2 --dist worksteal tests/ansible

docs: $(READY)
	PYTHONPATH=tests:collections python -m support.variable_reference
	PYTHONPATH=tests:collections python -m support.interface
	antsibull-changelog generate

bench: $(READY)
	python -m bench

shell: $(READY)
	@python -m lab python -m support.stage

pins: | $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate requirements-dev.in -o requirements-dev.txt
	$(UV) pip compile --quiet --python-version 3.10 --no-header --no-annotate requirements-oldest-core.in -o requirements-oldest-core.txt

$(READY): requirements-dev.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python '$(or $(PYTHON_VERSION),>=3.11)' $(VENV)
	$(UV) pip sync --quiet --compile-bytecode --python $(VENV) requirements-dev.txt
	@touch $@

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet --disable-pip-version-check uv
