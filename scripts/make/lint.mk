# make lint     format, lint, warnings and the folders' order, as CI runs them; FILES=... narrows it
#   NODES=225000   lets the analyzer follow paths as far as it does by itself, which takes five times as long
# make format   rewrites the sources in the house format
LINT_PACKAGES := clang-format clang-tidy libomp-dev shellcheck python3-venv
NODES ?= 20000
RUFF := build/ruff-0.16.9
MYPY := build/mypy-1.20.0
FILES ?= $(filter-out $(LEFT_OUT),$(call find,include $(FOLDERS) tests bench examples,*.[ch]) \
    $(call find,tensor,*.cu*) $(call find,tests,*.cpp))

.PHONY: lint lint-packages format
lint-packages:
	@$(call install,$(LINT_PACKAGES))

$(RUFF)/installed $(MYPY)/installed: | lint-packages

format: lint-packages
	@clang-format -i $(FILES)

lint: $(patsubst %,lint/%,$(filter %.c,$(FILES))) $(RUFF)/installed $(MYPY)/installed | lint-packages
	@clang-format --dry-run -Werror $(FILES)
	@scripts/check-structure
	@shellcheck .ci/run tests/fuzz/run tests/*/from-scratch $$(grep -ls '^#!/bin/sh' scripts/* bench/*)
	@$(RUFF)/bin/ruff check --quiet && $(RUFF)/bin/ruff format --quiet --check
	@$(MYPY)/bin/mypy --no-error-summary

lint/%: FORCE | lint-packages
	@echo "lint  $*"
	@$(CC) $(LANGUAGE) $(PRIVATE) $(TESTING) -DKINO_ISA=baseline -Werror -fsyntax-only $*
	@clang-tidy --quiet $* -- $(LANGUAGE) $(PRIVATE) $(TESTING) -DKINO_ISA=baseline -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=$(NODES)
