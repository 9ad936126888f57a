# make install     the command, the library, the plug-ins, the configs and the manual; docs/install.md lists the files
#   PREFIX=DIR     /usr/local by default           DESTDIR=DIR   stages that prefix under another root
# make uninstall   removes what that put there
# make docs        writes docs/options.md from the option tables
# make site        builds the manual as a searchable site in build/site, and fails on a broken link
PREFIX ?= /usr/local
# conda-forge's pkg-config would take it for the environment's.
unexport PREFIX
# Before 1.0 a minor version may change the ABI.
SONAME := libkino.so.$(basename $(VERSION))
INSTALL_ROOT = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
INSTALLABLE = $(PROGRAMS) $(PLUGINS) $(BUILD)/libkino.so
install_into = VERSION=$(VERSION) SONAME=$(SONAME) LIBRARY_LIBS='$(LIBRARY_LIBS)' PUBLIC_CFLAGS='$(PUBLIC_CFLAGS)' \
    PUBLIC_LIBS='$(PUBLIC_LIBS)' scripts/install $(BUILD) '$(1)' '$(2)'

.PHONY: install uninstall docs site
install: all $$(INSTALLABLE)
	@$(call install_into,$(INSTALL_ROOT),$(PREFIX))

uninstall:
	@scripts/uninstall '$(INSTALL_ROOT)'

docs: $(BUILD)/kino
	@scripts/describe $< options >$(BUILD)/options.md && cp $(BUILD)/options.md docs/options.md

MKDOCS := build/mkdocs-1.6.1
$(MKDOCS)/installed: | venv-packages
site: $(MKDOCS)/installed
	@rm -rf build/site-source && mkdir -p build/site-source
	@cp -R --parents README.md CHANGELOG.md LICENSE CITATION.bib docs $(wildcard examples/*.*) bench/README.md \
	    bench/peers/README.md tests/README.md build/site-source
	@$(MKDOCS)/bin/mkdocs build --strict

# It exports what the public headers name, and nothing else.
$(BUILD)/libkino.map: $(BUILD)/libkino.a $(call find,include,*.h)
	@grep -rhow 'kino_[a-z0-9_]*' include >$@.names
	@{ echo '{ global:'; nm -g --defined-only $< | awk '{ print $$3 }' | grep -Fxf $@.names | sed 's/$$/;/'; \
	    echo 'local: *; };'; } >$@

$(BUILD)/libkino.so: $(OBJECTS) | $(BUILD)/libkino.map
	@echo "link  $@"
	@$(LINK) -shared -Wl,-soname,$(SONAME),--version-script,$|,-Bsymbolic-functions

# The tests of the installation and of the examples use this one, and compile as the build does.
STAGED := $(BUILD)/staged
STAGED_TESTS := $(filter $(BUILD)/tests/install/% $(BUILD)/tests/examples/%,$(TESTS))
TESTING += -DCOMPILER='"$(CC) $(SANITIZERS)"'
$(STAGED_TESTS): | $(STAGED)
$(STAGED): $$(INSTALLABLE) FORCE
	@$(call install_into,$@,$(abspath $@)) >/dev/null
