# make campaign             the long tests of tests/README.md; it takes hours. Its parts:
# make test-interruptions   KILLS=200 kills, a quarter as many signals, and failed writes
# make test-graphs          GRAPHS=100000 random graphs against doubles
# make test-checked-kernels the engine's tests with every instruction set's kernels under the sanitizers
# make test-arm             the engine's tests for aarch64, under qemu; it needs Debian
KILLS ?= 200
GRAPHS ?= 100000
ENGINE_TESTS := tests/tensor/ tests/autograd/ tests/layers/ tests/base/test_linear
ARM_PACKAGES := gcc-aarch64-linux-gnu qemu-user
ARM_ROOT := $(abspath build/arm64-root)
ARM_LIBRARIES := $(subst $() ,:,$(addprefix $(ARM_ROOT)/,lib/aarch64-linux-gnu usr/lib/aarch64-linux-gnu \
                     usr/lib/aarch64-linux-gnu/openblas-pthread))
# The compiler's own copy of libc's headers must not mix with these.
ARM_CC := aarch64-linux-gnu-gcc --sysroot=$(ARM_ROOT) -isystem $(ARM_ROOT)/usr/include/aarch64-linux-gnu \
          -isystem $(ARM_ROOT)/usr/include

.PHONY: campaign test-interruptions test-graphs test-checked-kernels test-arm
campaign:
	@for part in test test-interruptions test-graphs test-checked-kernels test-arm fuzz; do $(MAKE) $$part || exit; done

test-interruptions: all $(BUILD)/tests/reliability/test_interruptions
	@$(call install,strace)
	@KINO_CAMPAIGN=$(KILLS) $(lastword $^)

test-graphs: $(BUILD)/tests/autograd/test_random_graphs
	@KINO_GRAPHS=$(GRAPHS) $<

test-checked-kernels:
	@$(MAKE) test SANITIZE=1 SANITIZED_ISAS='$(ISAS)' BUILD=build/checked ONLY='$(ENGINE_TESTS)'

$(ARM_ROOT)/unpacked: Makefile
	@$(call install,$(ARM_PACKAGES))
	@scripts/unpack-arm64 $(@D) libgomp1 $(filter lib% zlib%,$(PACKAGES))
	@ln -sf hdf5-serial.pc $(@D)/usr/lib/aarch64-linux-gnu/pkgconfig/hdf5.pc && touch $@

test-arm: $(ARM_ROOT)/unpacked
	@PKG_CONFIG_SYSROOT_DIR=$(ARM_ROOT) \
	    PKG_CONFIG_LIBDIR=$(subst :,/pkgconfig:,$(ARM_LIBRARIES):)$(ARM_ROOT)/usr/share/pkgconfig \
	    RUNNER='qemu-aarch64 -L $(ARM_ROOT) -E LD_LIBRARY_PATH=$(ARM_LIBRARIES)' \
	    $(MAKE) test BUILD=build/arm64 CC='$(ARM_CC)' CFLAGS='-O2 -Werror' \
	    LDFLAGS=-Wl,-rpath-link=$(ARM_LIBRARIES) INSTALL_PACKAGES=0 ONLY='$(ENGINE_TESTS)'
