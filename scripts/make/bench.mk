# make bench   times Kino beside PyTorch, and writes build/bench/results.md and .json; bench/README.md says how
#   PARTS="steps runs"   only these parts          ONLY=vasnet   only the rows whose names have this text
#   DEVICE=cuda          as `kino train` takes it   PRECISION=fp32 or bf16
#   EFFORT=full          also compiles the peers at every size; EFFORT=smoke only shows that each part works
#   SEED=N               repeats a run's odd shapes and generated data
#   PUBLISH=1            also puts the tables in their places in bench/README.md
#   PYTHON=PATH          has bench/requirements.txt; without it, they are installed in build/bench-python
BENCH_PACKAGES := g++ libopenblas0-openmp python3-dev python3-venv time
BENCH_PYTHON := build/bench-python
BENCH_PROGRAMS := $(patsubst bench/programs/%.c,$(BUILD)/bench/%,$(wildcard bench/programs/*.c))
bench_flag = $(if $($(1)),--$(2) '$($(1))')

.PHONY: bench bench-packages
bench: all $(PACKAGED) $(BENCH_PROGRAMS) $(if $(PYTHON),,$(BENCH_PYTHON)/installed) | bench-packages
	$(call assemble_package,$(or $(PYTHON),$(BENCH_PYTHON)/bin/python))
	@PYTHONPATH=bench:bench/peers:$(BUILD)/python $(or $(PYTHON),$(BENCH_PYTHON)/bin/python) -m suite $(PARTS) --build $(BUILD) \
	    $(call bench_flag,ONLY,only) $(call bench_flag,DEVICE,device) $(call bench_flag,PRECISION,precision) \
	    $(call bench_flag,EFFORT,effort) $(call bench_flag,SEED,seed) $(if $(filter 1,$(PUBLISH)),--publish)

bench-packages:
	@$(call install,$(BENCH_PACKAGES))

$(BENCH_PYTHON)/installed: bench/requirements.txt | bench-packages
	python3 -m venv $(@D) && $(@D)/bin/pip install --quiet -r $< && touch $@

$(BUILD)/obj/bench/programs/peak.o: PRIVATE += $(KERNEL_FLAGS) -march=native
$(BENCH_PROGRAMS): $(BUILD)/bench/%: $(BUILD)/obj/bench/programs/%.o $(BUILD)/libkino.a
	@mkdir -p $(@D)
	@$(LINK)
