/* --user-unwinder dwarf for off-cpu. Without that option, these do nothing. */
#pragma once

#include "collect/attachments.h"

void sleeper_copies_prepare(struct attachments *attachments);
bool sleeper_copies_attach(struct attachments *attachments, struct error *err);
/* Copies the stacks of the waits that have just been counted, and are still going on. */
bool sleeper_copies_flush(struct attachments *attachments, struct error *err);
