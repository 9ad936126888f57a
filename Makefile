# make          build/kino, build/replay, build/libkino.a and the plug-ins
# make demo     trains and scores every model on generated data, then runs a small ablation table
#
# Missing Debian or Ubuntu packages are installed first; INSTALL_PACKAGES=0 leaves the machine alone.
# In a conda environment, such as that of environment.yml, apt is never run.
# SANITIZE=1 builds with AddressSanitizer and UBSan in build/sanitize.
# The other targets and switches are in scripts/make/, each described at the top of its file.

VERSION := 0.2.0
INSTALL_PACKAGES ?= 1
PACKAGES := gcc libc6-dev pkg-config libopenblas-dev libhdf5-dev libyaml-dev libcjson-dev libcsv-dev libmatio-dev \
            libzip-dev zlib1g-dev libdeflate-dev libxxhash-dev liblzf-dev libicu-dev libpcre2-dev libcmocka-dev
LIBRARIES := hdf5 yaml-0.1 libcjson libzip matio zlib libdeflate libxxhash liblzf icu-uc libpcre2-8

ifeq ($(SANITIZE),1)
BUILD ?= build/sanitize
CFLAGS ?= -O1 -g1
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
BUILD ?= build
CFLAGS ?= -O2 -g
JOBS := $(shell nproc)
MAKEFLAGS += --no-builtin-rules -j$(JOBS)

# Its OpenMP is a package apart, and it warns of each `omp simd` loop that it leaves as it is.
CLANG := $(findstring clang,$(shell $(CC) --version 2>/dev/null))
PACKAGES += $(if $(CLANG),libomp-dev)

# Metrics and labels must round as the official tools do, so only the kernels may fuse a multiply and an add.
LANGUAGE = -std=gnu17 -D_GNU_SOURCE -fopenmp -ffp-contract=off -Wall -Wextra -Wshadow -Wstrict-prototypes \
           -Wmissing-prototypes $(if $(CLANG),-Wno-pass-failed) -Iinclude $(LIBRARY_CFLAGS) $(CPPFLAGS)
PRIVATE := -I.
COMPILE = $(CC) $(LANGUAGE) $(CFLAGS) $(SANITIZERS) -fPIC -fno-semantic-interposition -MMD -MP -c $< -o $@
LINK = $(CC) -fopenmp $(SANITIZERS) $(LDFLAGS) $^ -o $@ -Wl,--as-needed $(LIBRARY_LIBS) -lm -ldl

# The kernels are compiled once per instruction set, and the widest is picked at start.
ISAS := baseline $(if $(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)),avx2 avx512)
ISA_avx2 := -mavx2 -mfma
ISA_avx512 := -mavx2 -mfma -mavx512f -mavx512vl -mavx512dq -mavx512bw -mprefer-vector-width=512
KERNEL_FLAGS := -O3 -ffp-contract=fast -fno-trapping-math -fno-math-errno
# Checked kernels are many times slower. The kernels' own tests run every set, and the sets share their source.
SANITIZED_ISAS ?= baseline

install = $(if $(filter 1,$(INSTALL_PACKAGES)),scripts/install-packages $(1),true)
find = $(if $(wildcard $(1)),$(sort $(shell find $(wildcard $(1)) -name '$(2)')))
system_cflags = $$(pkg-config --cflags $(1) | sed 's/\(^\| \)-I/ -isystem /g')
# A library outside the system's folders is then found at run time too.
system_libs = $$(pkg-config --libs $(1) | sed 's|-L\([^ ]*\)|& -Wl,-rpath,\1|g; s| -Wl,-rpath,/usr/lib[^ ]*||g')
commit = $$(cat .commit 2>/dev/null || git --git-dir=.git describe --always --dirty --abbrev=12 2>/dev/null || echo unknown)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
FOLDERS := base tensor autograd layers data eval models train app
PLUGIN_FOLDERS := base/mpi tensor/cuda tensor/nccl data/hub/http data/video/ffmpeg
PROGRAM_FOLDER_kino := app/kino
PROGRAM_FOLDER_demo-data := app/demo
PROGRAM_FOLDER_replay := tests/replay
KERNELS := $(wildcard tensor/cpu/kernels/*.c data/video/kernels/*.c)
SOURCES := $(filter-out $(KERNELS) $(PLUGIN_FOLDERS:=/%) app/kino/% app/demo/%,$(call find,$(FOLDERS),*.c))
OBJECTS := $(call objects,$(SOURCES)) $(BUILD)/obj/version.o \
           $(foreach isa,$(ISAS),$(patsubst %.c,$(BUILD)/obj/%.$(isa).o,$(KERNELS)))
PROGRAMS := $(addprefix $(BUILD)/,kino demo-data replay)

.PHONY: all demo clean FORCE
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

all: $(PROGRAMS) $$(PLUGINS)

demo: $(PROGRAMS)
	@scripts/demo $(BUILD)

# A Python tool in an environment of its own, from the name and the version in its folder's name.
build/%/installed:
	python3 -m venv $(@D) && $(@D)/bin/pip install --quiet $(subst -,==,$(notdir $(@D))) && touch $@

clean:
	rm -rf $(BUILD)

BUILDING := $(filter-out clean dist uninstall test-packages,$(or $(MAKECMDGOALS),all))
# Make writes this file first and starts again, so the flags below come from installed libraries.
ifneq ($(BUILDING),)
include $(BUILD)/libraries.mk
-include $(call find,$(BUILD)/obj,*.d)
endif
# OpenBLAS is loaded at run time, so only its folder counts. libcsv has no pkg-config file.
$(BUILD)/libraries.mk: Makefile
	@$(call install,$(PACKAGES))
	@pkg-config --print-errors --exists $(LIBRARIES) openblas || \
	    { echo "See docs/install.md.$${CONDA_PREFIX:+ A conda environment is active, so apt was not run.}" >&2; exit 1; }
	@mkdir -p $(@D)
	@echo "LIBRARY_CFLAGS := $(call system_cflags,$(LIBRARIES) openblas)" >$@
	@echo "LIBRARY_LIBS := $(call system_libs,$(LIBRARIES) openblas) -lcsv" | sed 's/-lopenblas//' >>$@
	@echo "PUBLIC_CFLAGS := $$(pkg-config --cflags libcjson)" >>$@
	@echo "PUBLIC_LIBS := $(call system_libs,libcjson)" >>$@

$(BUILD)/libkino.a: $(OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

# The programs find the configs through this.
$(BUILD)/kino-configs: FORCE
	@[ $@ -ef configs ] || ln -sfnr configs $@

$(PROGRAMS): $(BUILD)/%: $$(call objects,$$(wildcard $$(PROGRAM_FOLDER_$$*)/*.c)) $(BUILD)/libkino.a | $(BUILD)/kino-configs
	@echo "link  $@"
	@$(LINK)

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
$(foreach isa,$(filter-out $(SANITIZED_ISAS),$(ISAS)),$(eval $(BUILD)/obj/%.$(isa).o: SANITIZERS :=))

# Rewritten only when it changes, so that an idle `make` links nothing.
$(BUILD)/version.c: FORCE
	@printf 'const char kino_%s[] = "%s";\n' version $(VERSION) \
	    commit "$(commit)" \
	    code_fingerprint "$$(cat $(call find,include $(FOLDERS),*.[ch]) $(call find,tensor,*.cu*) | \
	        sha256sum | cut -c1-16)" >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi
$(BUILD)/obj/version.o: $(BUILD)/version.c
	@mkdir -p $(@D)
	@$(COMPILE)

include scripts/make/plugin.mk
include scripts/make/mpi.mk
include scripts/make/http.mk
include scripts/make/video.mk
include scripts/make/cuda.mk
include scripts/make/test.mk
include scripts/make/install.mk
include scripts/make/dist.mk
include scripts/make/python.mk
include scripts/make/lint.mk
include scripts/make/bench.mk
include scripts/make/bundle.mk
include scripts/make/fuzz.mk
include scripts/make/campaign.mk
