# The plug-ins for device=cuda, built wherever nvcc (CUDA 12 or later) is found; docs/gpu.md describes them.
#   CUDA=0               leaves them out            NVCC=PATH   names the compiler
#   CUDA_ARCHS="80 90"   GPUs to compile for; the last also as PTX, which later ones translate
#   NCCL_HOME=DIR        has NCCL's include and lib, if neither CUDA's folder nor the system does
# make test-ptx          runs every op and parity case from the kernels' PTX, on the CPU
# make gpu-check         tests and times everything on this machine's GPU; PYTHON=PATH has PyTorch for that GPU
CUDA ?= 1
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA_ARCHS ?= 80 90
CUDA_SOURCES := $(wildcard tensor/cuda/*.c)
CUDA_KERNELS := $(wildcard tensor/cuda/kernels/*.cu)
CUDA_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/cuda/test_*.c))

ifeq ($(if $(NVCC),$(CUDA),0),0)
LEFT_OUT += tensor/cuda/% tensor/nccl/%
all: no-cuda
.PHONY: no-cuda
no-cuda:
	@rm -f $(BUILD)/libkino-cuda.so $(BUILD)/libkino-nccl.so
else
CUDA_HOME ?= $(abspath $(dir $(realpath $(NVCC)))..)
CUDA_FOLDERS := $(filter-out /usr,$(NCCL_HOME) $(CUDA_HOME))
CUDA_CFLAGS := $(CUDA_FOLDERS:%=-isystem %/include)
CUDA_LIBS := $(foreach folder,$(wildcard $(CUDA_FOLDERS:=/lib64) $(CUDA_FOLDERS:=/lib)), \
    -L$(folder) -Wl,-rpath,$(folder))
HAS_NCCL := $(wildcard $(CUDA_FOLDERS:=/include/nccl.h) /usr/include/nccl.h)
CUDA_PLUGINS := libkino-cuda.so $(if $(HAS_NCCL),libkino-nccl.so)
LEFT_OUT += $(if $(HAS_NCCL),,tensor/nccl/%)
# CUDA does not run under AddressSanitizer, so that build has only the stand-in.
PLUGINS += $(if $(SANITIZERS),,$(CUDA_PLUGINS:%=$(BUILD)/%))
link_plugin = $(CC) -shared -fopenmp $(SANITIZERS) $(LDFLAGS) $^ -o $@ -Wl,--exclude-libs,ALL,--as-needed,--no-undefined $(1) \
    $(LIBRARY_LIBS) -lstdc++ -lm -ldl -lrt -lpthread

$(BUILD)/obj/tensor/cuda/%.o lint/tensor/cuda/% $(BUILD)/obj/tensor/nccl/%.o lint/tensor/nccl/%: \
    PRIVATE += $(CUDA_CFLAGS)

# The task kernels' source, as a C string for NVRTC. That has no system headers, so they are empty here.
RTC := $(BUILD)/obj/tensor/cuda/rtc
$(RTC)/tasks.inc: tensor/cuda/kernels/tasks.cuh
	@mkdir -p $(@D) && cd $(@D) && touch math.h stdbool.h stddef.h stdint.h stdio.h
	@$(CC) -E -P -w -x c -undef -nostdinc -D__CUDACC__ -D__CUDACC_RTC__ -D__CUDA_ARCH__ -I$(@D) -Iinclude -I. \
	    -MMD -MP -MT $@ -MF $(@D)/tasks.d $< -o $(@D)/tasks.ii
	@sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $(@D)/tasks.ii >$@
$(BUILD)/obj/tensor/cuda/compile.o lint/tensor/cuda/compile.c: $(RTC)/tasks.inc
$(BUILD)/obj/tensor/cuda/compile.o lint/tensor/cuda/compile.c: PRIVATE += -iquote $(RTC)

$(BUILD)/obj/%.cu.o: %.cu
	@mkdir -p $(@D)
	@echo "nvcc  $<"
	@$(NVCC) -std=c++17 -O2 -lineinfo -no-compress -Iinclude -I. -Xcompiler -fPIC \
	    $(if $(filter -Werror,$(CFLAGS)),-Werror all-warnings) \
	    $(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	    -gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS)) \
	    $(NVCCFLAGS) -MMD -MP -c $< -o $@

CUDA_OBJECTS := $(call objects,$(CUDA_SOURCES)) $(CUDA_KERNELS:%=$(BUILD)/obj/%.o)
$(BUILD)/libkino-cuda.so: $(CUDA_OBJECTS) $(BUILD)/libkino.a
	@echo "link  $@"
	@$(call link_plugin,$(CUDA_LIBS) -lcublasLt -lnvrtc -lcudart_static)

$(BUILD)/libkino-nccl.so: $(call objects,tensor/nccl/plugin.c) $(BUILD)/libkino.a
	@echo "link  $@"
	@$(call link_plugin,$(CUDA_LIBS) -l:libnccl.so.2)

# The tests of tests/cuda find the same plug-ins beside them, built on a stand-in for the GPU, and our programs too.
STANDIN := $(BUILD)/standin
STANDIN_SOURCES := $(filter-out $(if $(HAS_NCCL),,%/nccl.cpp),$(wildcard tests/cuda/standin/*.cpp))
STANDIN_COMPILER := $(BUILD)/obj/standin/tests/cuda/standin/compile.cpp.o
STANDIN_FLAGS := -std=c++17 -O2 -g1 -Wall -Wextra -Wno-unknown-pragmas -Wno-missing-field-initializers \
    $(filter -Werror,$(CFLAGS)) -fPIC -fno-strict-aliasing -fcf-protection=none \
    -Itests/cuda/standin/include -Iinclude -I. $(CUDA_CFLAGS)

$(BUILD)/obj/standin/%.o: %
	@mkdir -p $(@D)
	@echo "c++   $< (stand-in)"
	@$(CXX) -x c++ $(STANDIN_FLAGS) -MMD -MP -c $< -o $@

CHECK_ALIGNMENT := -fsanitize=alignment -fsanitize-undefined-trap-on-error
$(BUILD)/obj/standin/tensor/%.o: STANDIN_FLAGS += $(CHECK_ALIGNMENT)
$(STANDIN_COMPILER): STANDIN_FLAGS += $(CHECK_ALIGNMENT)

$(STANDIN)/libstandin.so: $(filter-out $(STANDIN_COMPILER),$(STANDIN_SOURCES:%=$(BUILD)/obj/standin/%.o))
	@mkdir -p $(@D)
	@$(CXX) -shared $^ -o $@ -Wl,-soname,$(abspath $@)

$(STANDIN)/libkino-cuda.so: $(call objects,$(filter-out %/compile.c,$(CUDA_SOURCES))) $(STANDIN_COMPILER) \
    $(CUDA_KERNELS:%=$(BUILD)/obj/standin/%.o)
$(STANDIN)/libkino-nccl.so: $(call objects,tensor/nccl/plugin.c)
$(CUDA_PLUGINS:%=$(STANDIN)/%): $(STANDIN)/libstandin.so $(BUILD)/libkino.a
	@$(call link_plugin,$(BUILD)/libkino.a $(STANDIN)/libstandin.so)

# The real plug-in's objects, with NVRTC, on the same stand-in and an interpreter of PTX.
PTX := $(BUILD)/ptx
$(PTX)/libkino-cuda.so: $(CUDA_OBJECTS) $(patsubst %,$(BUILD)/obj/standin/%.o,$(wildcard tests/cuda/ptx/*.cpp)) \
    $(STANDIN)/libstandin.so $(BUILD)/libkino.a
	@mkdir -p $(@D)
	@$(call link_plugin,$(CUDA_LIBS) -lnvrtc)

BESIDE_CUDA_TESTS := $(addprefix $(BUILD)/tests/cuda/,kino replay random_graphs) $(PTX)/replay
$(BUILD)/tests/cuda/kino: $(BUILD)/kino
$(BUILD)/tests/cuda/replay $(PTX)/replay: $(BUILD)/replay
$(BUILD)/tests/cuda/random_graphs: $(BUILD)/tests/autograd/test_random_graphs
$(PTX)/test_ops: $(BUILD)/tests/cuda/test_ops
$(BESIDE_CUDA_TESTS) $(PTX)/test_ops:
	@mkdir -p $(@D)
	@cp -f $^ $@

.PHONY: test-ptx
test-ptx: $(PTX)/libkino-cuda.so $(PTX)/test_ops $(PTX)/replay
	@KINO_CUDA_TILE=128 $(PTX)/test_ops
	@for case in tests/cases/*; do echo "$$case" && $(PTX)/replay --device cuda "$$case" || exit; done

$(CUDA_TESTS): private PLUGINS := $(filter-out $(CUDA_PLUGINS:%=$(BUILD)/%),$(PLUGINS)) $(CUDA_PLUGINS:%=$(STANDIN)/%)
$(CUDA_TESTS): | $(CUDA_PLUGINS:%=$(STANDIN)/%) $(BESIDE_CUDA_TESTS) $(PTX)/libkino-cuda.so
endif

.PHONY: gpu-check
gpu-check: bundle
	@PYTHON='$(PYTHON)' $(BUNDLE)/gpu-check $(PARTS)
