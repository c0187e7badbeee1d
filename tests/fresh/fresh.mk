# `make test-fresh`: the README's two commands, on the last commit, in roots of Debian 12 and 13 that
# have only git and make. FRESH_RELEASES picks among them, and FRESH_GOALS picks other targets.

FRESH_ROOT ?= $(BUILD)/fresh-root
FRESH_RELEASES ?= bookworm trixie
FRESH_GOALS ?= run test

.PHONY: test-fresh
test-fresh:
	for release in $(FRESH_RELEASES); do \
		tests/fresh/create $(FRESH_ROOT) $$release && \
			tests/fresh/enter $(FRESH_ROOT) $(FRESH_GOALS) || exit; \
	done
