/* Saves a kernel's sources as a sysroot, to resolve elsewhere. */
#pragma once

#include "kprobe-resolve.h"
#include "util/error.h"

/*
 * `folder` must be empty or absent. One that is made here is for its owner alone, since addresses
 * defeat KASLR. A failure leaves it as it was.
 */
bool snapshot_write(const struct kpr_options *options, const char *folder, struct error *err);
