/* Runs a task iterator that reads the threads' memory. See include/shared/remote_reads.h. */
#pragma once

#include "collect/attachments.h"

/* The iterator may be started several times, and must pass over the threads that it has done. */
bool remote_reads_visit_tasks(struct attachments *attachments, const struct bpf_program *iterator,
			      struct error *err);
