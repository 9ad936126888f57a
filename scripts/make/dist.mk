# make dist            build/kino-VERSION.tar.gz: the sources, which know their commit without git
# make deb             build/kino_VERSION_ARCH.deb, for this release of Debian or Ubuntu; MAINTAINER='NAME <MAIL>' signs it
# make test-packages   installs from each of those and from a clone, removes the sources, and then trains and scores
TARBALL := $(BUILD)/kino-$(VERSION).tar.gz
DEB_PACKAGES := dpkg-dev
MAINTAINER ?= The Kino authors

.PHONY: dist deb deb-packages test-packages
dist:
	@mkdir -p $(BUILD)
	@scripts/dist kino-$(VERSION) "$(commit)" $(TARBALL)

deb: all $$(INSTALLABLE) | deb-packages
	@rm -rf $(BUILD)/deb
	@$(call install_into,$(BUILD)/deb/debian/kino/usr,/usr) >/dev/null
	@scripts/deb $(BUILD)/deb $(VERSION) '$(MAINTAINER)' $(BUILD)

deb-packages:
	@$(call install,$(DEB_PACKAGES))

test-packages:
	@MAKE='$(MAKE)' tests/install/from-scratch $(PARTS)
