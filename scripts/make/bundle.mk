# make bundle   a folder that runs wherever it is copied to, on a machine where nothing can be installed
#   BUNDLE=DIR                    where; build/bundle by default
#   PROVIDED="cublas nvrtc hdf5"  libraries that the other machine has, by the start of their names; they are left out
BUNDLE ?= $(BUILD)/bundle
BUNDLE_PACKAGES := patchelf
# What the bundle's gpu-check runs.
BUNDLED_CHECKS := $(if $(filter %/libkino-cuda.so,$(PLUGINS)), \
    $(BUILD)/tests/cuda/test_models $(BUILD)/tests/cuda/test_ops $(BUILD)/tests/autograd/test_random_graphs)

.PHONY: bundle bundle-packages
bundle: all $(BUNDLED_CHECKS) | bundle-packages
	@scripts/bundle $(BUILD) '$(BUNDLE)' $(PROVIDED)

bundle-packages:
	@$(call install,$(BUNDLE_PACKAGES))
