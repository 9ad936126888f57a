# make          build/kino, build/replay and build/libkino.a
# make test     every test; ONLY=data/ runs those whose path has that text
# make demo     trains and scores every model on generated data, then runs a small ablation table
# make lint     format, lint and warnings, as CI runs them; FILES=... narrows it
# make test-viewers   opens reports in Chromium, and events in TensorBoard
# make format   rewrites the sources in the house format
#
# Missing Debian or Ubuntu packages are installed first; INSTALL_PACKAGES=0 leaves the machine alone.
# MPI=0 leaves out the plug-in for mpirun; MPI_LIBRARY=mpich names another MPI to pkg-config.
# SANITIZE=1 builds with AddressSanitizer and UBSan in build/sanitize.

VERSION := 0.1.0
INSTALL_PACKAGES ?= 1
MPI ?= 1
MPI_LIBRARY ?= ompi-c
PACKAGES := gcc libc6-dev pkg-config libopenblas-dev libhdf5-dev libyaml-dev libcjson-dev libcsv-dev libmatio-dev \
            libzip-dev zlib1g-dev libxxhash-dev liblzf-dev librandom123-dev libcmocka-dev
MPI_PACKAGES := libopenmpi-dev openmpi-bin
CHROMIUM ?= chromium
VIEWER_PACKAGES := $(filter chromium,$(CHROMIUM)) fonts-dejavu-core python3-venv
TENSORBOARD := build/tensorboard-2.22.0
RUFF := build/ruff-0.16.9
LINT_PACKAGES := clang-format clang-tidy libomp-dev shellcheck python3-venv
LIBRARIES := hdf5 yaml-0.1 libcjson libzip matio zlib libxxhash liblzf

ifeq ($(SANITIZE),1)
BUILD ?= build/sanitize
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
BUILD ?= build
CFLAGS ?= -O2 -g
JOBS := $(shell nproc)
MAKEFLAGS += --no-builtin-rules -j$(JOBS)

# Metrics and labels must round as the official tools do, so only the kernels may fuse a multiply and an add.
LANGUAGE = -std=gnu17 -D_GNU_SOURCE -fopenmp -ffp-contract=off -Wall -Wextra -Wshadow -Wstrict-prototypes \
           -Wmissing-prototypes -Iinclude $(LIBRARY_CFLAGS) $(CPPFLAGS)
PRIVATE := -Isrc
TESTING := -Itests -DBUILD_FOLDER='"$(abspath $(BUILD))"'
COMPILE = $(CC) $(LANGUAGE) $(CFLAGS) $(SANITIZERS) -MMD -MP -c $< -o $@
LINK = $(CC) -fopenmp $(SANITIZERS) $(LDFLAGS) $^ -o $@ -Wl,--as-needed $(LIBRARY_LIBS) -lcsv -lm -ldl

# The kernels are compiled once per instruction set; src/tensor/cpu/device.c picks one at start.
ISAS := baseline $(if $(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)),avx2 avx512)
ISA_avx2 := -mavx2 -mfma
ISA_avx512 := -mavx2 -mfma -mavx512f -mavx512vl -mavx512dq -mavx512bw -mprefer-vector-width=512
KERNEL_FLAGS := -O3 -ffp-contract=fast -fno-trapping-math -fno-math-errno

find = $(sort $(shell find $(wildcard $(1)) -name '$(2)'))
system_cflags = $$(pkg-config --cflags $(1) | sed 's/\(^\| \)-I/ -isystem /g')
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
KERNELS := $(wildcard src/tensor/cpu/kernels/*.c)
PLUGIN_SOURCE := src/mpi/plugin.c
PLUGIN := $(BUILD)/libkino-mpi.so
SOURCES := $(filter-out $(KERNELS) $(PLUGIN_SOURCE),$(call find,src,*.c))
OBJECTS := $(call objects,$(SOURCES)) $(BUILD)/obj/version.o \
           $(foreach isa,$(ISAS),$(patsubst %.c,$(BUILD)/obj/%.$(isa).o,$(KERNELS)))
PROGRAMS := $(patsubst tools/%,$(BUILD)/%,$(wildcard tools/*))
TESTS := $(patsubst %.c,$(BUILD)/%,$(call find,tests,test_*.c))
CHOSEN_TESTS := $(foreach test,$(TESTS),$(if $(findstring $(or $(ONLY),/),$(test)),$(test)))
FILES ?= $(filter-out $(if $(filter 0,$(MPI)),$(PLUGIN_SOURCE)),$(call find,include src tools tests,*.[ch]))

.PHONY: all test test-viewers viewer-packages demo lint lint-packages format clean FORCE
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

all: $(PROGRAMS) $(PLUGIN)

test: all $(CHOSEN_TESTS)
	@scripts/run-tests $(CHOSEN_TESTS)

demo: $(PROGRAMS)
	@scripts/demo $(BUILD)

test-viewers: $(PROGRAMS) $(TENSORBOARD)/installed
	@$(TENSORBOARD)/bin/python tests/report/check.py $(BUILD) $(CHROMIUM)

viewer-packages:
	@$(if $(filter 1,$(INSTALL_PACKAGES)),scripts/install-packages $(VIEWER_PACKAGES))

# A Python tool in an environment of its own, from the name and the version in its folder's name.
$(TENSORBOARD)/installed: | viewer-packages
$(RUFF)/installed: | lint-packages
$(TENSORBOARD)/installed $(RUFF)/installed:
	python3 -m venv $(@D) && $(@D)/bin/pip install --quiet $(subst -,==,$(notdir $(@D))) && touch $@

clean:
	rm -rf $(BUILD)

# Make writes this file first and starts again, so the flags below come from installed libraries.
ifneq ($(MAKECMDGOALS),clean)
include $(BUILD)/libraries.mk $(if $(filter 0,$(MPI)),,$(if $(filter-out demo,$(or $(MAKECMDGOALS),all)),$(BUILD)/mpi.mk))
-include $(call find,$(BUILD)/libraries.mk $(BUILD)/obj,*.d)
endif
$(BUILD)/libraries.mk: Makefile
	@$(if $(filter 1,$(INSTALL_PACKAGES)),scripts/install-packages $(PACKAGES))
	@pkg-config --print-errors --exists $(LIBRARIES) openblas
	@mkdir -p $(@D)
	@echo "LIBRARY_CFLAGS := $(call system_cflags,$(LIBRARIES) openblas)" >$@
	@echo "LIBRARY_LIBS := $$(pkg-config --libs $(LIBRARIES))" >>$@

$(BUILD)/mpi.mk: $(BUILD)/libraries.mk
	@$(if $(filter 1,$(INSTALL_PACKAGES)),scripts/install-packages $(MPI_PACKAGES) || true)
	@if pkg-config --exists $(MPI_LIBRARY); then \
	    echo "MPI_CFLAGS := $(call system_cflags,$(MPI_LIBRARY))"; echo "MPI_LIBS := $$(pkg-config --libs $(MPI_LIBRARY))"; \
	else \
	    echo "Building without MPI: pkg-config finds no $(MPI_LIBRARY). Delete $@ to look again." >&2; echo "MPI := 0"; \
	fi >$@

# The programs load it from their own folder, and only under mpirun.
ifeq ($(MPI),0)
$(PLUGIN): FORCE
	@rm -f $@
else
$(PLUGIN): $(PLUGIN_SOURCE) $(PLUGIN_SOURCE:.c=.h) $(BUILD)/mpi.mk
	@echo "link  $@"
	@$(CC) $(LANGUAGE) $(CFLAGS) $(PRIVATE) $(MPI_CFLAGS) -fPIC -shared $(LDFLAGS) $< -o $@ $(MPI_LIBS) -lm
endif

$(BUILD)/libkino.a: $(OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(PROGRAMS): $(BUILD)/%: $$(call objects,$$(wildcard tools/$$*/*.c)) $(BUILD)/libkino.a
	@echo "link  $@"
	@$(LINK)

$(TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,$(wildcard tests/support/*.c)) $(BUILD)/libkino.a
	@mkdir -p $(@D)
	@$(LINK) -lcmocka

# Models, tasks and programs see only the public headers, as a user's own would.
$(BUILD)/obj/src/models/%.o $(BUILD)/obj/src/tasks/%.o $(BUILD)/obj/tools/%.o: PRIVATE :=
$(BUILD)/obj/tests/%.o: PRIVATE += $(TESTING)
$(BUILD)/obj/%.o: %.c $(BUILD)/libraries.mk
	@mkdir -p $(@D)
	@echo "cc    $<"
	@$(COMPILE) $(PRIVATE)

define kernel_rule
$(BUILD)/obj/%.$(1).o: %.c $(BUILD)/libraries.mk
	@mkdir -p $$(@D)
	@echo "cc    $$< ($(1))"
	@$$(COMPILE) $(PRIVATE) $(KERNEL_FLAGS) $(ISA_$(1)) -DKINO_ISA=$(1)
endef
$(foreach isa,$(ISAS),$(eval $(call kernel_rule,$(isa))))

# Rewritten only when it changes, so that an idle `make` links nothing.
$(BUILD)/version.c: FORCE
	@printf 'const char kino_%s[] = "%s";\n' version $(VERSION) \
	    commit "$$(git describe --always --dirty --abbrev=12 2>/dev/null || echo unknown)" \
	    code_fingerprint "$$(cat $(call find,include src,*.[ch]) | sha256sum | cut -c1-16)" >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi
$(BUILD)/obj/version.o: $(BUILD)/version.c
	@mkdir -p $(@D)
	@$(COMPILE)

lint-packages:
	@$(if $(filter 1,$(INSTALL_PACKAGES)),scripts/install-packages $(LINT_PACKAGES))

format: lint-packages
	@clang-format -i $(FILES)

lint: $(patsubst %,lint/%,$(filter %.c,$(FILES))) $(RUFF)/installed | lint-packages
	@clang-format --dry-run -Werror $(FILES)
	@shellcheck .ci/run $$(grep -ls '^#!/bin/sh' scripts/* bench/*)
	@$(RUFF)/bin/ruff check --quiet && $(RUFF)/bin/ruff format --quiet --check tests

lint/$(PLUGIN_SOURCE): PRIVATE += $(MPI_CFLAGS)
lint/%: FORCE | lint-packages
	@echo "lint  $*"
	@$(CC) $(LANGUAGE) $(PRIVATE) $(TESTING) -DKINO_ISA=baseline -Werror -fsyntax-only $*
	@clang-tidy --quiet $* -- $(LANGUAGE) $(PRIVATE) $(TESTING) -DKINO_ISA=baseline -fno-caret-diagnostics
