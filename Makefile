PYTHON ?= python3
S ?= default

# NEWEST=1 runs a target on the newest packages that PYTHON allows instead of the pinned ones, in a second environment.
VENV := $(CURDIR)/$(if $(NEWEST),.build/newest,.venv)
COLLECTIONS := $(CURDIR)/.build/collections
COLLECTION := $(COLLECTIONS)/ansible_collections/nacre/hpc
VENV39 := $(CURDIR)/.build/venv39
LAB := molecule/lab/lab
# Ansible detaches its tasks from the terminal, where sudo could ask for a password, so molecule starts as root.
PASSED_ON := PATH ANSIBLE_COLLECTIONS_PATH PYTHONPATH PYTHONWARNINGS NACRE_LAB_MIRROR MAMBA_EXE http_proxy https_proxy
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo env PYTHONDONTWRITEBYTECODE=1 \
	$(foreach name,$(PASSED_ON),$(if $($(name)),$(name)='$($(name))')))
install = { echo 'Installing $(1) with apt, as root.'; \
	$(AS_ROOT) sh -c 'apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $(1)'; }
PLAY := ansible-playbook -i inventories/lab
CLOUDS := /run/nacre-lab/clouds.yaml
WITH_CLOUD := -i molecule/openstack/inventory.yml -i /run/nacre-lab/vault.yml --vault-password-file molecule/lab/vault-password

# One link for each part, since a link to the whole checkout would contain itself.
LINKS := $(addprefix $(COLLECTION)/,$(wildcard README.md galaxy.yml meta playbooks plugins roles tests))

# Debian keeps chroot out of users' paths, and this path is passed on to root.
export PATH := $(VENV)/bin:$(PATH):/usr/sbin
export ANSIBLE_COLLECTIONS_PATH := $(COLLECTIONS)
export PYTHONPATH := $(COLLECTIONS)
# ansible-core 2.19 provokes this warning from cryptography in every command.
export PYTHONWARNINGS := ignore:DSA is deprecated

.PHONY: help env dist lock reference lint unit pin unit-programs unit-py39 continuation kills xen vcenter test scenario bench demo down
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

env: $(VENV)/bin/nacre $(LINKS) ## Install the development environment in .venv

$(VENV)/installed: requirements-dev.$(if $(NEWEST),in,txt)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON.")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || $(call install,python3-venv)
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-compile -r $<
	@$(VENV)/bin/python -c 'from ansible.release import __version__; print("Installed ansible-core", __version__)'
	touch $@

$(VENV)/bin/nacre: $(VENV)/installed pyproject.toml scripts/install_commands.py
	$(VENV)/bin/python scripts/install_commands.py

$(LINKS):
	@mkdir -p $(@D)
	@ln -sfn ../../../../../$(@F) $@

lock: ## Pin the newest versions that requirements-dev.in allows
	$(PYTHON) -m venv --clear .build/lock
	.build/lock/bin/pip install --quiet --disable-pip-version-check --no-compile -r requirements-dev.in
	.build/lock/bin/pip freeze > requirements-dev.txt
	rm -r .build/lock

reference: env ## Write docs/reference and the roles' READMEs from the code
	python -m scripts.reference

dist: env ## Build and check the wheel and the Galaxy tarball: make dist REPOSITORY=URL
	scripts/dist '$(REPOSITORY)'

lint: env ## Run the linters, the type checker, and the checks of imports and documentation
	ruff check .
	ruff format --check .
	mypy $(wildcard plugins molecule/lab benchmarks scripts)
	lint-imports --no-cache --no-logo
	yamllint --strict .
	ansible-lint --offline
	antsibull-docs lint-collection-docs --plugin-docs --skip-rstcheck .

unit: env ## Run the unit tests
	pytest tests/unit

pin: env ## Accept additions to the public interface
	NACRE_PIN=1 pytest tests/unit/release/test_interface.py

unit-py39: $(VENV39)/installed $(LINKS) ## Run the node-side unit tests on Python 3.9 (PYTHON39=PATH chooses one)
	$(VENV39)/bin/python -m pytest tests/unit/plugins/module_utils

$(VENV39)/installed:
	python="$${PYTHON39:-python3.9}"; \
	if [ -z "$$PYTHON39" ] && ! python3.9 -c '' 2>/dev/null; then \
		micromamba create --quiet --yes --prefix $(CURDIR)/.build/python39 --channel conda-forge python=3.9 \
			|| { echo 'Python 3.9 is needed: set PYTHON39, or install python3.9 or micromamba.' >&2; exit 1; }; \
		python=.build/python39/bin/python; \
	fi; \
	"$$python" -c 'import sys; sys.exit(sys.version_info[:2] != (3, 9) and sys.executable + " is not Python 3.9")' \
		&& "$$python" -m venv --clear $(VENV39)
	$(VENV39)/bin/pip install --quiet --disable-pip-version-check pytest==8.4.2 hypothesis==6.141.1 PyYAML==6.0.3 lark==1.3.1
	touch $@

continuation: env ## Test saves and moves with real QEMU under a stand-in for Slurm
	$(AS_ROOT) $(VENV)/bin/pytest tests/continuation

kills: env ## Kill a runner at each step of a save and of a move; ROUNDS=N repeats each kill
	$(AS_ROOT) env ROUNDS=$(ROUNDS) $(VENV)/bin/pytest tests/continuation/sweep_kills.py

vcenter: env ## Test the ESXi preflight against govmomi's simulator; docs/openstack.md lists the packages
	pytest tests/vcenter

xen: env ## Run a server on real Xen, booted under QEMU
	$(AS_ROOT) $(VENV)/bin/pytest --confcutdir molecule/xen molecule/xen

# Without these, the unit tests of the shell skip.
unit-programs:
	@{ command -v qemu-img && command -v ssh-keygen || ! command -v apt-get; } >/dev/null \
		|| $(call install,qemu-utils openssh-client)

test: unit-programs lint unit scenario ## Run lint, unit and the default scenario

scenario: env ## Run one molecule scenario: make scenario S=centre
	$(AS_ROOT) molecule --base-config molecule/base.yml test --no-command-borders --scenario-name $(S)

bench: env ## Run the benchmarks, in a fresh lab if they need one; some of them: make bench B="nodes start"
	set -e; in_lab=$$(python -m benchmarks --needs-lab $(B)); in_cloud=$$(python -m benchmarks --needs-lab --cloud $(B)); \
	in_crowd=$$(python -m benchmarks --needs-lab --crowd $(B)); in_flows=$$(python -m benchmarks --needs-lab --flows $(B)); \
	if [ -n "$$in_lab$$in_cloud$$in_crowd$$in_flows" ]; then trap '$(LAB) down' EXIT; trap 'exit 130' INT TERM; fi; \
	if [ -n "$$in_lab" ]; then $(LAB) up default; $(PLAY) nacre.hpc.site; fi; \
	status=0; python -m benchmarks $(B) || status=$$?; \
	if [ -n "$$in_crowd" ]; then $(LAB) up crowd; python -m benchmarks --crowd $(B) || status=$$?; fi; \
	if [ -n "$$in_flows" ]; then $(LAB) up flows; python -m benchmarks --flows $(B) || status=$$?; fi; \
	if [ -n "$$in_cloud" ]; then \
		export OS_CLIENT_CONFIG_FILE=$(CLOUDS); $(LAB) up openstack; $(PLAY) $(WITH_CLOUD) nacre.hpc.site; \
		python -m benchmarks --cloud $(B) || status=$$?; \
	fi; \
	exit $$status

demo: env ## Start a virtual cluster through Slurm in the lab, and leave it up; CLOUD=1 starts OpenStack servers instead
ifeq ($(CLOUD),1)
	$(LAB) up openstack
	OS_CLIENT_CONFIG_FILE=$(CLOUDS) $(PLAY) $(WITH_CLOUD) nacre.hpc.site
	OS_CLIENT_CONFIG_FILE=$(CLOUDS) molecule/openstack/demo
	@echo 'Try `OS_CLIENT_CONFIG_FILE=$(CLOUDS) $(VENV)/bin/openstack --os-cloud lab-physics server list`.'
else
	$(LAB) up default
	$(PLAY) nacre.hpc.site
	$(PLAY) nacre.hpc.virtual_cluster
	@echo 'Try `hvsh list` and `hvsh ssh demo-1` on the submit host.'
endif
	@echo 'The lab is up. Log in with `$(LAB) ssh alice@submit`; remove it with `make down`.'

down: env ## Remove the lab; its cached images stay
	$(LAB) down
