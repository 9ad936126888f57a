# make test           every test; ONLY="data/ score/" runs those whose path has such a text, and EXCEPT= the others
# make test-viewers   opens reports in Chromium, and events in TensorBoard
TEST_PACKAGES := strace time
CHROMIUM ?= chromium
VIEWER_PACKAGES := $(filter chromium,$(CHROMIUM)) fonts-dejavu-core python3-venv
TENSORBOARD := build/tensorboard-2.22.0
TESTING := -Itests -DBUILD_FOLDER='"$(abspath $(BUILD))"'
TESTS := $(patsubst %.c,$(BUILD)/%,$(call find,tests,test_*.c))
tests_named = $(foreach test,$(TESTS),$(if $(strip $(foreach part,$(1),$(findstring $(part),$(test)))),$(test)))
CHOSEN_TESTS := $(filter-out $(call tests_named,$(EXCEPT)),$(call tests_named,$(or $(ONLY),/)))

.PHONY: test test-viewers viewer-packages
test: all $(CHOSEN_TESTS)
	@$(call install,$(TEST_PACKAGES))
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
