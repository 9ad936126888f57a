# make fuzz   fuzzes each folder of tests/fuzz/samples under ASan and UBSan; FUZZ_TARGETS=npy narrows it
#             FUZZ_SECONDS=600 is the processor time of each; findings and corpora stay in build/fuzz
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(notdir $(wildcard tests/fuzz/samples/*))
FUZZ_PACKAGES := clang libclang-rt-dev libomp-dev
# An empty list is NULL, and its end NULL + 0, which only clang's check of pointer overflow objects to.
FUZZ_FLAGS := -O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize=pointer-overflow \
              -fno-sanitize-recover=all -Wno-pass-failed
# What computes, and reads no file, comes from the usual library.
FUZZED := tests/fuzz/fuzzer.c \
          $(filter-out $(addsuffix /%,tensor autograd layers models train/tasks),$(SOURCES))

.PHONY: fuzz fuzz-packages
fuzz: $(addprefix fuzz/,$(FUZZ_TARGETS))

fuzz/%: $(BUILD)/fuzz/fuzzer FORCE
	@tests/fuzz/run $(BUILD)/fuzz $* $(FUZZ_SECONDS)

fuzz-packages:
	@$(call install,$(FUZZ_PACKAGES))

$(BUILD)/obj/fuzz/%.o: %.c $(BUILD)/libraries.mk | fuzz-packages
	@mkdir -p $(@D)
	@echo "cc    $< (fuzz)"
	@clang $(LANGUAGE) $(PRIVATE) -Itests $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -D__SANITIZE_ADDRESS__ -MMD -MP \
	    -c $< -o $@

$(BUILD)/fuzz/fuzzer: $(call objects,$(addprefix fuzz/,$(FUZZED))) $(BUILD)/libkino.a
	@mkdir -p $(@D)
	@clang -fopenmp $(FUZZ_FLAGS) -fsanitize=fuzzer $^ -o $@ $(LIBRARY_LIBS) -lm -ldl \
	    -Wl,--wrap=mmap,--defsym=__wrap_mmap=refuse_to_map,--wrap=fsync,--defsym=__wrap_fsync=skip_sync
