# `make lint`. Each check leaves a stamp under $(LINTED), and runs again when its files change.

LINTED := $(BUILD)/lint
PROJECT_FILES := $(shell find .ci bpf include packaging tests user $(wildcard vmlinux-h) \
	\( -name node_modules -o -name __pycache__ \) -prune -o -type f -print)
C_FILES := $(filter %.c %.h,$(PROJECT_FILES))
PYTHON_FILES := $(filter %.py,$(PROJECT_FILES))
TYPED_PYTHON_FILES := $(filter tests/support/% tests/bench/% tests/lint/%,$(PYTHON_FILES))
SHELL_FILES = $(shell grep -lE '^(.!/.*sh|. shellcheck shell=.*)$$' $(PROJECT_FILES))
TIDIED := $(patsubst %,$(LINTED)/%.tidy,$(filter %.c,$(C_FILES)))

.PHONY: lint lint-all lint-web lint-shell
lint:
	$(MAKE) $(PARALLEL) --keep-going lint-all

lint-all: $(addprefix $(LINTED)/,format layers flake8 mypy) lint-shell lint-web $(TIDIED)

# No settings make other versions agree with 14 on AUTO() declarations, or on casts in macros.
CLANG_FORMAT ?= $(firstword $(shell command -v clang-format-14) clang-format)
$(LINTED)/format: $(C_FILES) .clang-format
	$(call step,LINT)version=$$($(CLANG_FORMAT) --version) && case $$version in \
		*'version 14.'*) $(CLANG_FORMAT) --dry-run -Werror $(C_FILES) && touch $@ ;; \
		*) echo "  SKIPPED the layout of C: it is clang-format 14's, and $$version differs" ;; \
	esac

$(LINTED)/layers: tests/lint/layers.py $(filter user/%,$(C_FILES))
	$(call step,LINT)$(PYTHON) $^ && touch $@

$(LINTED)/flake8: $(PYTHON_FILES) .flake8
	$(call step,LINT)$(PYTHON) -m flake8 $(PYTHON_FILES) && touch $@

$(LINTED)/mypy: $(TYPED_PYTHON_FILES) tests/lint/mypy.ini
	$(call step,LINT)$(PYTHON) -m mypy --config-file tests/lint/mypy.ini --cache-dir $@-cache \
		$(TYPED_PYTHON_FILES) && touch $@

lint-shell:
	$(call step,LINT)shellcheck $(SHELL_FILES)

TIDY_FLAGS = $(ALL_CPPFLAGS) -std=gnu11
$(LINTED)/bpf/%.tidy: TIDY_FLAGS = -target $(BPF_TARGET) $(BPF_CFLAGS)

# Without carets, clang does not count aloud the warnings that it hid in system headers.
$(LINTED)/%.tidy: % .clang-tidy | $(GENERATED)
	$(call step,LINT)$(CLANG) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	clang-tidy --quiet $< -- $(TIDY_FLAGS) -fno-caret-diagnostics && touch $@

-include $(TIDIED:=.d)
