/* A field's value as people read it: -ENOENT, openat, GFP_KERNEL|__GFP_ZERO. */
#pragma once

#include "collect/event.h"
#include "events/event_format.h"

#define FIELD_TEXT_SIZE 512

/* A string stays as untrusted as it was. */
void field_spell(const struct event_field *field, struct split_value value,
		 char text[FIELD_TEXT_SIZE]);
