# Every Debian package that the project needs, as PACKAGE or PACKAGE=PROOF (see ./packages).

# What every build links or includes. Cross builds unpack these for their own architecture.
LIBRARY_PACKAGES := libbpf-dev=bpf/libbpf.h libbz2-dev=bzlib.h libdw-dev=elfutils/libdw.h \
	libelf-dev=gelf.h libiberty-dev=libiberty/demangle.h,demangle.h liblzma-dev=lzma.h \
	libncurses-dev=curses.h libprotobuf-c-dev=protobuf-c/protobuf-c.h \
	libtraceevent-dev=traceevent/event-parse.h libxxhash-dev=xxhash.h libzstd-dev=zstd.h \
	zlib1g-dev=zlib.h
LIBRARY_PACKAGE_NAMES := $(foreach entry,$(LIBRARY_PACKAGES),$(firstword $(subst =, ,$(entry))))
BUILD_PACKAGES := gcc=$(lastword $(CC)) libc6-dev=stdio.h clang=$(lastword $(CLANG)) \
	llvm=$(LLVM_STRIP) bpftool=$(BPFTOOL) protobuf-c-compiler=protoc-c $(LIBRARY_PACKAGES) \
	libcurl4-openssl-dev=curl/curl.h libdebuginfod-dev=elfutils/debuginfod.h
DEB_PACKAGES := dpkg-dev
LINT_PACKAGES := clang-format clang-tidy flake8 mypy shellcheck libcmocka-dev libclang-rt-dev \
	libbpfcc-dev systemtap-sdt-dev python3-pytest nodejs=node npm=npm ca-certificates
GUEST_PACKAGES := python3-pytest python3-pytest-xdist cpio xfsprogs qemu-system-x86 qemu-system-arm \
	qemu-system-s390x=qemu-system-s390x gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
	gcc-s390x-linux-gnu libc6-dev-s390x-cross systemtap-sdt-dev
BROWSER_PACKAGES := chromium chromium-driver python3-selenium fonts-dejavu-core
TEST_PACKAGES := $(DEB_PACKAGES) $(LINT_PACKAGES) $(GUEST_PACKAGES) $(BROWSER_PACKAGES) \
	bash-completion binutils-gold=ld.gold dwz g++ git golang-go libcap2-bin libdevel-nytprof-perl \
	linux-perf lld=ld.lld man-db mold openssl pkgconf procps stress-ng systemd time tmux xz-utils zstd
BENCH_PACKAGES := python3 time bpftrace linux-perf libbpf-tools libbpfcc-dev stress-ng \
	libdevel-nytprof-perl $(BROWSER_PACKAGES)

# These goals install what they need. That happens here, before anything asks about the compiler.
PACKAGES_FOR_run := $(BUILD_PACKAGES)
PACKAGES_FOR_deb := $(BUILD_PACKAGES) $(DEB_PACKAGES)
PACKAGES_FOR_lint := $(BUILD_PACKAGES) $(LINT_PACKAGES)
PACKAGES_FOR_test := $(BUILD_PACKAGES) $(TEST_PACKAGES)
PACKAGES_FOR_test-packages := $(PACKAGES_FOR_test)
PACKAGES_FOR_test-kernels := $(BUILD_PACKAGES) $(GUEST_PACKAGES) qemu-system-ppc \
	gcc-powerpc64le-linux-gnu libc6-dev-ppc64el-cross
PACKAGES_FOR_test-vmlinux := $(BUILD_PACKAGES) $(GUEST_PACKAGES)
PACKAGES_FOR_test-fresh := debootstrap git
PACKAGES_FOR_bench := $(BUILD_PACKAGES) $(BENCH_PACKAGES)
PACKAGES_FOR_fuzz := $(BUILD_PACKAGES) python3 libclang-rt-dev
PACKAGES_FOR_soak := $(BUILD_PACKAGES) python3-pytest stress-ng

PACKAGES := COMPILE='$(CC) $(CPPFLAGS)' packaging/packages
WANTED_PACKAGES := $(sort $(foreach goal,$(MAKECMDGOALS),$(PACKAGES_FOR_$(goal))))
DRY_RUN := $(findstring n,$(filter-out --%,$(firstword $(MAKEFLAGS))))
ifneq ($(if $(DRY_RUN),,$(WANTED_PACKAGES)),)
$(shell $(PACKAGES) install $(WANTED_PACKAGES) >&2)
$(if $(filter 0,$(.SHELLSTATUS)),,$(error cannot go on without those packages))
endif

.PHONY: test-packages
test-packages:
	@:

# Any other goal installs nothing, and names what is missing before it compiles.
PACKAGES_CHECKED := $(BUILD)/packages-checked
$(PACKAGES_CHECKED): packaging/packages.mk
	$(PACKAGES) check $(BUILD_PACKAGES)
	packaging/check-libbpf $(CC) $(CPPFLAGS)
	mkdir -p $(@D) && touch $@
