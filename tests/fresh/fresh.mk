# `make test-fresh`: the README's two commands, on the last commit, in a Debian 12 root that has
# only git and make. FRESH_GOALS picks other targets to make there.

FRESH_ROOT ?= $(BUILD)/fresh-root
FRESH_GOALS ?= run test

.PHONY: test-fresh
test-fresh:
	tests/fresh/create $(FRESH_ROOT)
	tests/fresh/enter $(FRESH_ROOT) $(FRESH_GOALS)
