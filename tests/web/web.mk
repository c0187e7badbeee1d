# The npm packages that tests use, and the checks of the flame graph page's scripts and styles.

NODE_MODULES := tests/node_modules
NODE_TOOLS := $(NODE_MODULES)/.bin

.PHONY: node-modules lint-web
node-modules: $(NODE_MODULES)/.package-lock.json

$(NODE_MODULES)/.package-lock.json: tests/package.json tests/package-lock.json
	cd tests && npm ci --ignore-scripts --no-audit --no-fund

test-programs test-cli test-live: node-modules

lint-web: node-modules
	$(call step,LINT)$(NODE_TOOLS)/eslint --max-warnings 0 --config tests/web/eslint.config.mjs \
		$(PAGE_SCRIPTS)
	$(NODE_TOOLS)/stylelint --config tests/web/stylelint.json $(PAGE_STYLES)
	$(NODE_TOOLS)/tsc --project tests/web
