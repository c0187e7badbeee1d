/*
 * The labels that --split can add to a sample. Each row becomes a field of struct sample_key, which
 * BPF fills in, a word for --split, and a pprof label. The columns are an ID, the name, the field's
 * type, and members of struct label_kind (user/profile/labels.h).
 */
#pragma once

/* clang-format off */
#define SPLIT_LABELS(ROW) \
	ROW(CGROUP, cgroup, __u64, .is_text = true, .is_frame = true) \
	ROW(PID, pid, __u32) \
	ROW(TID, tid, __u32) \
	ROW(CPU, cpu, __u16, .is_frame = true)
/* clang-format on */

#define LABEL_ID(id, ...) LABEL_##id,
#define LABEL_SPLIT_BIT(id, ...) SPLIT_##id = 1 << LABEL_##id,
#define LABEL_FIELD(id, name, type, ...) type name;

enum label {
	LABEL_COMM, /* the thread's name, which needs no --split */
	LABEL_CONTAINER, /* userspace works it out from the cgroup */
	SPLIT_LABELS(LABEL_ID) LABEL_KINDS
};

enum split {
	SPLIT_CONTAINER = 1 << LABEL_CONTAINER,
	SPLIT_LABELS(LABEL_SPLIT_BIT)
	SPLIT_FIELDS = 1 << LABEL_KINDS /* only in BPF's settings: they are frames, not labels */
};
