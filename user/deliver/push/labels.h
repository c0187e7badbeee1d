/* The labels that every pushed series carries, checked by Pyroscope's rules. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

/* Pyroscope takes 30 on a series by default. */
#define LABELS_OWN 4
#define LABELS_MAX_GIVEN 26
#define LABEL_MAX_NAME_BYTES 1024
#define LABEL_MAX_VALUE_BYTES 2048

/* Set for each series, so never given. */
#define LABEL_PROFILE_NAME "__name__"
#define LABEL_EVENT "event"
/* Set for an event with options such as --where, unless it is given or there is no room. */
#define LABEL_OPTIONS "options"

struct push_label {
	char *name; /* owns the value's memory too */
	char *value;
};

typedef VEC(struct push_label) label_list;

/* Each of `given` is NAME=VALUE. Adds service_name and hostname, unless they are given. */
bool labels_parse(label_list *labels, const string_list *given, struct error *err);
void labels_clear(label_list *labels);
