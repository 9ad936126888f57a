# make python-package   assembles the Python package in build/python/kino, which is what `pip install .` installs
# make wheel            build/wheel/kino_video-*.whl, which carries its libraries and their licences; on Debian or Ubuntu
# make test-python      installs the package in an environment of its own, and runs its types, tests and notebook
# make test-torch       the package beside PyTorch and h5py; PYTHON=PATH has those, safetensors, cffi and pytest
# make test-wheel       as root: the wheel in a bare chroot and beside PyTorch, and `pip install git+file://`
#   PARTS="chroot torch git"   only these
PACKAGE_PYTHON ?= python3
PYTHON_PACKAGE := $(BUILD)/python/kino
PACKAGED = $(BUILD)/libkino.so $(BUILD)/demo-data $(PLUGINS)
PYTHON_TESTING := build/python-testing
TORCH_TESTING := build/torch-testing
WHEEL_TOOLS := build/wheel-tools
TORCH_PYTHON = $(or $(PYTHON),$(TORCH_TESTING)/bin/python)
TORCH_NEEDS = $(BUILD)/kino $(if $(PYTHON),,$(TORCH_TESTING)/installed)

# With a Python that has cffi.
define assemble_package
@rm -rf $(PYTHON_PACKAGE) && mkdir -p $(PYTHON_PACKAGE)/peers
@cp python/kino/*.py python/kino/py.typed $(PYTHON_PACKAGE)
@cp $(filter-out %/run.py,$(wildcard bench/peers/*.py)) $(PYTHON_PACKAGE)/peers
@echo '"""The built-in models in PyTorch."""' >$(PYTHON_PACKAGE)/peers/__init__.py
@cp -R configs $(PYTHON_PACKAGE)/kino-configs
@for file in $(PACKAGED); do [ ! -e $$file ] || strip --strip-debug $$file -o $(PYTHON_PACKAGE)/$${file##*/} || exit; done
@CC='$(CC)' $(1) python/generate.py include $(PYTHON_PACKAGE) >/dev/null
endef

.PHONY: python-package wheel test-python python-installed python-types python-tests test-torch test-wheel venv-packages
python-package: $(PACKAGED)
	$(call assemble_package,$(PACKAGE_PYTHON))

venv-packages:
	@$(call install,python3-venv)

$(PYTHON_TESTING)/installed: tests/python/requirements.txt
$(TORCH_TESTING)/installed: tests/python/with_torch/requirements.txt
$(WHEEL_TOOLS)/installed: python/wheel-requirements.txt
$(PYTHON_TESTING)/installed $(TORCH_TESTING)/installed $(WHEEL_TOOLS)/installed: | venv-packages
	python3 -m venv $(@D) && $(@D)/bin/pip install --quiet --no-compile --disable-pip-version-check -r $^ && touch $@

python-installed: $(BUILD)/kino $(PACKAGED) $(PYTHON_TESTING)/installed
	@BUILD=$(BUILD) $(PYTHON_TESTING)/bin/pip install --quiet --disable-pip-version-check --no-build-isolation \
	    --no-deps --force-reinstall .

test-python: python-types python-tests

python-types: python-installed
	@$(PYTHON_TESTING)/bin/mypy --config-file pyproject.toml --no-error-summary $(PYTHON_PACKAGE) examples/*.py

python-tests: python-installed
	@BUILD=$(BUILD) $(PYTHON_TESTING)/bin/pytest --quiet --ignore tests/python/with_torch

test-torch: $(PACKAGED) $(TORCH_NEEDS)
	$(call assemble_package,$(TORCH_PYTHON))
	@BUILD=$(BUILD) PYTHONPATH=$(abspath $(BUILD))/python $(TORCH_PYTHON) -m pytest --quiet tests/python/with_torch

wheel: $(PACKAGED) $(WHEEL_TOOLS)/installed
	@PATH="$(abspath $(WHEEL_TOOLS))/bin:$$PATH" BUILD=$(BUILD) CC='$(CC)' scripts/wheel

test-wheel: wheel $(TORCH_NEEDS)
	@BUILD=$(BUILD) TORCH_PYTHON=$(TORCH_PYTHON) tests/python/from-scratch $(BUILD)/wheel/*.whl $(PARTS)
