# Installing, and making a source archive and Debian packages.
PREFIX ?= /usr/local
SYSCONFDIR ?= /etc
UNITDIR ?= $(PREFIX)/lib/systemd/system
AGENTS_FROM ?= $(BUILD)
VERSION := $(shell sed -n 's/.*IOLAB_VERSION "\(.*\)"/\1/p' proto/bounds.h)
TO = $(DESTDIR)$(PREFIX)

.PHONY: install install-agent install-controller dist deb lab-packages

$(BUILD)/iolab.1: $(wildcard controller/cli/help/*.txt) scripts/manual
	@mkdir -p $(@D)
	scripts/manual iolab 'run storage workloads across a lab, and compare the results' iolab-agent \
		controller/cli/help/iolab.txt $(filter-out %/iolab.txt,$(sort $(filter %.txt,$^))) >$@

$(BUILD)/iolab-agent.1: $(BUILD)/iolab-agent scripts/manual
	$< --help >$@.txt
	scripts/manual iolab-agent 'run the trials that an iolab controller sends' iolab $@.txt >$@

install: install-agent install-controller

# Nothing outside PREFIX is touched: the package copies the example configuration into /etc.
install-agent: $(BUILD)/iolab-agent $(BUILD)/iolab-agent.1
	mkdir -p "$(TO)/bin" "$(TO)/share/man/man1" "$(TO)/share/doc/iolab-agent" \
		"$(DESTDIR)$(UNITDIR)" "$(TO)/lib/sysusers.d"
	install -m 755 $(BUILD)/iolab-agent "$(TO)/bin"
	install -m 644 $(BUILD)/iolab-agent.1 "$(TO)/share/man/man1"
	install -m 644 packaging/agent.conf "$(TO)/share/doc/iolab-agent"
	install -m 644 packaging/iolab-agent.sysusers "$(TO)/lib/sysusers.d/iolab-agent.conf"
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@SYSCONFDIR@|$(SYSCONFDIR)|' packaging/iolab-agent.service \
		>"$(DESTDIR)$(UNITDIR)/iolab-agent.service"

# Static agents go too, for `iolab agents deploy` and for guests, if `make agents` has built them.
install-controller: $(BUILD)/iolab $(BUILD)/iolab.1
	mkdir -p "$(TO)/bin" "$(TO)/share/man/man1" "$(TO)/share/doc/iolab/docs/guides" \
		"$(TO)/share/bash-completion/completions"
	install -m 755 $(BUILD)/iolab "$(TO)/bin"
	install -m 644 $(BUILD)/iolab.1 "$(TO)/share/man/man1"
	install -m 644 README.md "$(TO)/share/doc/iolab"
	install -m 644 docs/*.* "$(TO)/share/doc/iolab/docs"
	install -m 644 docs/guides/* "$(TO)/share/doc/iolab/docs/guides"
	cp -R packaging/kubernetes "$(TO)/share/doc/iolab"
	install -m 644 packaging/completion.bash "$(TO)/share/bash-completion/completions/iolab"
	ln -sf iolab "$(TO)/share/bash-completion/completions/iolab-agent"
	for arch in $(ARCHES); do \
		[ -x "$(AGENTS_FROM)/$$arch/iolab-agent" ] || continue; \
		mkdir -p "$(TO)/lib/iolab/$$arch" && \
		install -m 755 "$(AGENTS_FROM)/$$arch/iolab-agent" "$(AGENTS_FROM)/$$arch/iolab-init" \
			"$(TO)/lib/iolab/$$arch" && \
		install -m 644 "$(AGENTS_FROM)/$$arch/NOTICES" "$(TO)/lib/iolab/$$arch" || exit; \
	done

DISTRIBUTED := Makefile README.md setup.cfg .ci .clang-format .clang-tidy .eslintrc.json agent common controller docs \
	guest packaging proto schema scripts tests

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/iolab-$(VERSION).tar.gz --transform 's|^|iolab-$(VERSION)/|' --sort=name \
		--owner=0 --group=0 --exclude=__pycache__ $(DISTRIBUTED)

# From the archive, so that it is known to be whole.
deb: dist
	@scripts/packages install agent controller deb
	rm -rf $(BUILD)/deb
	mkdir $(BUILD)/deb
	tar -xzf $(BUILD)/iolab-$(VERSION).tar.gz -C $(BUILD)/deb
	cd $(BUILD)/deb/iolab-$(VERSION) && cp -r packaging/debian . && \
		printf 'iolab (%s) unstable; urgency=medium\n\n  * Version %s.\n\n -- %s  %s\n' $(VERSION) \
			$(VERSION) "$$(sed -n 's/^Maintainer: //p' debian/control)" "$$(date -R)" >debian/changelog && \
		env -u MAKEFLAGS -u MAKELEVEL -u BUILD AGENTS_FROM="$(abspath $(AGENTS_FROM))" \
			dpkg-buildpackage -b -us -uc >../log 2>&1 || { tail -n 30 ../log; false; }
	mv $(BUILD)/deb/*.deb $(BUILD)
	@ls $(BUILD)/*.deb

# For tests/lab: packages, and a Debian to install them in, which only root can make. They are
# unoptimised and barely compressed, since only the packaging is under test.
QUICK_DEB := DEB_BUILD_OPTIONS='noopt parallel=2' DEB_CFLAGS_APPEND=-g0 DPKG_DEB_COMPRESSOR_TYPE=gzip \
	DPKG_DEB_COMPRESSOR_LEVEL=1
# A stray file with a colon in its name would stop every goal.
PACKAGED = $(shell find $(filter-out tests,$(DISTRIBUTED)) -type f ! -name '*[!A-Za-z0-9._-]*')

lab-packages: $(BUILD)/packages/.done $(if $(filter 0,$(shell id -u)),$(BUILD)/debian/.done)

$(BUILD)/packages/.done: $(PACKAGED) | $(ARCHES:%=agent-for-%)
	rm -rf $(@D)
	$(QUICK_DEB) $(MAKE) deb BUILD=$(@D) AGENTS_FROM=$(BUILD)
	touch $@

# polkitd is what lets a user turn on lingering.
$(BUILD)/debian/.done: scripts/clean-root scripts/packages packaging/install.mk
	scripts/clean-root $(@D) git make polkitd $$(scripts/packages list agent controller)
	touch $@
