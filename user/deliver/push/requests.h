/* A window's profile as the bodies of Pyroscope push requests. */
#pragma once

#include "deliver/push/courier.h"
#include "deliver/push/labels.h"
#include "profile/named.h"

/* Pyroscope's defaults refuse more samples in a profile, and more than 2 MiB in a burst. */
#define PUSH_MAX_STACKS_PER_PROFILE 16000
#define PUSH_MAX_UNCOMPRESSED_BYTES (1536 * KIB)
/* They also refuse a stamp that is an hour old. Most of that hour is left for retries. */
#define PUSH_MAX_STAMP_AGE_NS (300 * NS_PER_SECOND)

/* Appends to `bodies`, which the caller clears whatever the result. */
bool requests_encode(const struct profile *profile, const struct naming *naming,
		     const label_list *labels, request_bodies *bodies, struct error *err);
