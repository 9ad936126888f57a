# $(call plugin,name,SWITCH,pkg-config names,Debian packages,folder) builds the folder into libkino-name.so, unless
# SWITCH is 0 or pkg-config finds no library. What a plug-in uses of libkino is linked into it, and not exported.
define plugin
$(BUILD)/$(1).mk: $(BUILD)/libraries.mk
	@$$(call install,$(4)) || true
	@if pkg-config --exists $(3); then \
	    echo "$(2)_CFLAGS := $$(call system_cflags,$(3))"; echo "$(2)_LIBS := $$(call system_libs,$(3))"; \
	else \
	    echo "Building without $(1): pkg-config lacks $(3). Delete $$@ to look again." >&2; echo "$(2) := 0"; \
	fi >$$@.new && mv $$@.new $$@

ifneq ($$($(2)),0)
ifneq ($(filter-out demo,$(BUILDING)),)
include $(BUILD)/$(1).mk
endif
endif

PLUGINS += $(BUILD)/libkino-$(1).so
ifeq ($$($(2)),0)
LEFT_OUT += $(5)/%
$(BUILD)/libkino-$(1).so: FORCE
	@rm -f $$@
else
$(BUILD)/obj/$(5)/%.o lint/$(5)/%: PRIVATE += $$($(2)_CFLAGS)
$(BUILD)/libkino-$(1).so: $(call objects,$(wildcard $(5)/*.c)) $(BUILD)/libkino.a
	@echo "link  $$@"
	@$$(CC) -shared -fopenmp $$(SANITIZERS) $$(LDFLAGS) $$^ -o $$@ -Wl,--exclude-libs,ALL,--as-needed $$($(2)_LIBS) \
	    $$(LIBRARY_LIBS) -lm
endif
endef
