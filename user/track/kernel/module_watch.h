/* Listens for modules that come and go. */
#pragma once

#include "shared/module_event.h"
#include "util/error.h"
#include "util/vec.h"

#include <stdint.h>

struct module_watch;

struct module_watch *module_watch_open(int generations_fd, struct error *err);
void module_watch_close(struct module_watch *watch);

/* Readable when there is an event. */
int module_watch_fd(const struct module_watch *watch);

struct module_news {
	VEC(struct module_event) events; /* in the order in which they happened */
	uint64_t lost_after_ns; /* 0 unless events are missing */
};

/* What happened since the last call. It is valid until the next. */
const struct module_news *module_watch_read(struct module_watch *watch, struct error *err);
