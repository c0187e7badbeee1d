# `make install`, `make uninstall` and `make deb`.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system

LIBRARY_LINK = $(LIBDIR)/$(notdir $(LIBRARY)).so
MANUAL := $(BUILD)/kprobe-prof.1
FILL_IN = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@BINDIR@|$(BINDIR)|' -e 's|@LIBDIR@|$(LIBDIR)|' \
	-e 's|@INCLUDEDIR@|$(INCLUDEDIR)|'
# A staged or unprivileged installation must leave the machine's library cache alone.
REFRESH_LIBRARIES = if [ -z '$(DESTDIR)' ] && [ -w /etc ] && \
	grep -qsxF '$(LIBDIR)' /etc/ld.so.conf /etc/ld.so.conf.d/*; then /sbin/ldconfig; fi

# $(call each_file,ACTION) calls ACTION with the source and the destination of every installed file.
define each_file
$(call $1,$(PROGRAM),$(BINDIR)/kprobe-prof,755)
$(call $1,$(LIBRARY).a,$(LIBDIR)/$(notdir $(LIBRARY)).a)
$(call $1,$(BUILD)/$(LIBRARY_SONAME),$(LIBDIR)/$(LIBRARY_SONAME))
$(call $1,$(ELFUTILS_SEARCH),$(LIBDIR)/$(notdir $(ELFUTILS_SEARCH)))
$(call $1,include/kprobe-resolve.h,$(INCLUDEDIR)/kprobe-resolve.h)
$(call $1,packaging/kprobe-resolve.pc.in,$(LIBDIR)/pkgconfig/kprobe-resolve.pc)
$(call $1,$(MANUAL),$(DATADIR)/man/man1/kprobe-prof.1)
$(call $1,packaging/completion.bash,$(DATADIR)/bash-completion/completions/kprobe-prof)
$(call $1,packaging/kprobe-prof.service.in,$(UNITDIR)/kprobe-prof.service)
$(call $1,packaging/kprobe-prof.sysusers,$(PREFIX)/lib/sysusers.d/kprobe-prof.conf)
endef
install_file = $(if $(filter %.in,$1),$(FILL_IN),cat) $1 | \
	install -D -m $(or $3,644) /dev/stdin '$(DESTDIR)$2' && echo '  INSTALL $(DESTDIR)$2'
remove_file = rm -f '$(DESTDIR)$2'

.PHONY: installable install uninstall deb
installable: all library $(MANUAL)

install: installable
	$(call each_file,install_file)
	ln -sf $(LIBRARY_SONAME) '$(DESTDIR)$(LIBRARY_LINK)'
	$(REFRESH_LIBRARIES)

uninstall:
	$(call each_file,remove_file)
	rm -f '$(DESTDIR)$(LIBRARY_LINK)'
	$(REFRESH_LIBRARIES)

$(MANUAL): packaging/manual packaging/manual.awk packaging/manual-ending.roff $(PROGRAM)
	$(call step,GEN)packaging/manual $(PROGRAM) > $@

deb: installable
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr LIBDIR=/usr/lib/$(TARGET) \
		UNITDIR=/lib/systemd/system >/dev/null
	packaging/debian/build $(VERSION) $(BUILD)/deb $(BUILD)
