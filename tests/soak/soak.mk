# `make soak`: continuous mode under churn, for SOAK_SECONDS (a multiple of 5).

SOAK_SECONDS ?= 600

.PHONY: soak
soak: all workloads
	SOAK_SECONDS=$(SOAK_SECONDS) $(PYTEST) -s tests/soak
