/* --user-unwinder dwarf for off-cpu. Without that option, these do nothing. */
#pragma once

#include "collect/attachments.h"

/* For any program that copies the stack of a thread which is asleep. */
void sleeper_copies_make_room(struct profile_bpf *bpf);
void sleeper_copies_prepare(struct attachments *attachments);
bool sleeper_copies_attach(struct attachments *attachments, struct error *err);
/* Copies the stacks of the waits that have just been counted, and are still going on. */
bool sleeper_copies_flush(struct attachments *attachments, struct error *err);
