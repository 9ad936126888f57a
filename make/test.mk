# make test           every test; ONLY=data/ runs those whose path has that text, or one of several
# make test-viewers   opens reports in Chromium, and events in TensorBoard
CHROMIUM ?= chromium
VIEWER_PACKAGES := $(filter chromium,$(CHROMIUM)) fonts-dejavu-core python3-venv
TENSORBOARD := build/tensorboard-2.22.0
TESTING := -Itests -DBUILD_FOLDER='"$(abspath $(BUILD))"'
TESTS := $(patsubst %.c,$(BUILD)/%,$(call find,tests,test_*.c))
CHOSEN_TESTS := $(foreach test,$(TESTS),$(if $(strip $(foreach part,$(or $(ONLY),/),$(findstring $(part),$(test)))),$(test)))

.PHONY: test test-viewers viewer-packages
test: all $(CHOSEN_TESTS)
	@scripts/run-tests $(CHOSEN_TESTS)

$(BUILD)/obj/tests/%.o: PRIVATE += $(TESTING)
# A test, like any program, looks for the plug-ins beside itself.
$(TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,$(wildcard tests/support/*.c)) $(BUILD)/libkino.a
	@mkdir -p $(@D)
	@$(LINK) -lcmocka
	@ln -sf $(abspath $(PLUGINS)) $(@D)

test-viewers: $(PROGRAMS) $(TENSORBOARD)/installed
	@$(TENSORBOARD)/bin/python tests/report/check.py $(BUILD) $(CHROMIUM)

viewer-packages:
	@$(call install,$(VIEWER_PACKAGES))

$(TENSORBOARD)/installed: | viewer-packages
