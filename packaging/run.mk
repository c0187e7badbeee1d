# `make run`: a first profile. An idle machine has nothing to show, so it gets a little work.

RUN_SECONDS := 10
RUN_WORK := while :; do find /usr -xdev -size +1; done

# After `sudo make`, a plain `make` must still be able to write to the build folder.
RETURN_BUILD_ON_EXIT = $(if $(SUDO_UID),trap 'chown -R --reference=. $(BUILD)' EXIT;)

.PHONY: run
run:
	$(RETURN_BUILD_ON_EXIT) $(MAKE) $(PARALLEL) all && $(MAKE) first-profile

.PHONY: first-profile
first-profile:
	@echo "Profiling the whole machine for $(RUN_SECONDS) s, while 'find' walks /usr at low priority."
	timeout $(RUN_SECONDS) nice sh -c '$(RUN_WORK)' >/dev/null 2>&1 & work=$$!; \
		$(PROGRAM) -d $(RUN_SECONDS) -o $(BUILD)/profile.html -o $(BUILD)/profile.txt || \
		{ kill $$work; exit 1; }
	@head -n 15 $(BUILD)/profile.txt
	@printf '\nOpen the flame graph in a browser: file://%s\n' '$(abspath $(BUILD)/profile.html)'
