#include "track/perf_rings.h"

#include "collect/perf_open.h"
#include "util/basics.h"
#include "util/vec.h"

#include <limits.h>
#include <sys/epoll.h>
#include <sys/mman.h>

/* A ring with less room than an mmap record with the longest path may have refused one. */
#define LARGEST_RECORD (PATH_MAX + 128)
#define MOST_PASSES 8

struct ring {
	int cpu, fd;
	struct perf_event_mmap_page *control;
};

struct waiting_record {
	uint64_t time;
	size_t offset; /* in perf_rings.bytes */
};

struct perf_rings {
	struct perf_event_attr attr;
	size_t page_size, data_size;
	int epoll_fd;
	VEC(struct ring) rings;
	VEC(char) bytes;
	VEC(struct waiting_record) waiting;
};

struct perf_rings *perf_rings_new(const struct perf_event_attr *wanted, size_t pages,
				  struct error *err)
{
	AUTO(perf_rings_free) struct perf_rings *rings = allocate_zeroed(sizeof(*rings), err);

	if (!rings)
		return NULL;
	rings->attr = *wanted;
	rings->attr.type = PERF_TYPE_SOFTWARE;
	rings->attr.sample_type = PERF_SAMPLE_TIME;
	if (wanted->config == PERF_COUNT_SW_BPF_OUTPUT) {
		rings->attr.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_RAW;
		rings->attr.sample_period = 1;
	} else {
		rings->attr.config = PERF_COUNT_SW_DUMMY;
	}
	rings->attr.sample_id_all = 1;
	rings->attr.use_clockid = 1;
	rings->attr.clockid = CLOCK_MONOTONIC;
	rings->attr.watermark = 1;
	rings->attr.wakeup_watermark = MAX(wanted->wakeup_watermark, 1);
	rings->page_size = (size_t)getpagesize();
	rings->data_size = pages * rings->page_size;
	rings->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (rings->epoll_fd < 0) {
		error_errno(err, "cannot create an epoll instance");
		return NULL;
	}
	return TAKE(rings);
}

static void close_ring(const struct perf_rings *rings, const struct ring *ring)
{
	munmap(ring->control, rings->page_size + rings->data_size);
	close(ring->fd);
}

void perf_rings_free(struct perf_rings *rings)
{
	if (!rings)
		return;
	VEC_FOR_EACH(ring, &rings->rings)
		close_ring(rings, ring);
	close_at_exit(&rings->epoll_fd);
	VEC_FREE(&rings->rings);
	VEC_FREE(&rings->bytes);
	VEC_FREE(&rings->waiting);
	free(rings);
}

static uint64_t time_of(const struct perf_event_header *record)
{
	uint64_t time;

	if (record->type == PERF_RECORD_SAMPLE)
		return ((const struct bpf_output_record *)record)->time;
	memcpy(&time, (const char *)record + record->size - sizeof(time), sizeof(time));
	return time;
}

static bool note_overflow(struct perf_rings *rings, uint64_t time)
{
	struct perf_event_header lost = {.type = PERF_RECORD_LOST, .size = sizeof(lost)};
	size_t offset = rings->bytes.count;

	if (!VEC_RESERVE(&rings->bytes, offset + sizeof(lost)))
		return false;
	memcpy(rings->bytes.items + offset, &lost, sizeof(lost));
	rings->bytes.count += sizeof(lost);
	return VEC_PUSH(&rings->waiting, (struct waiting_record){time, offset});
}

/* Copies the records out, which also joins one that wraps around the ring's end. */
static bool empty_ring(struct perf_rings *rings, const struct ring *ring)
{
	const char *data = (const char *)ring->control + rings->page_size;
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail, complete_until = 0;
	size_t size = head - tail, from = tail % rings->data_size, at = rings->bytes.count;
	size_t before_wrap = MIN(size, rings->data_size - from);

	if (!size)
		return true;
	if (!VEC_RESERVE(&rings->bytes, at + size))
		return false;
	memcpy(rings->bytes.items + at, data + from, before_wrap);
	memcpy(rings->bytes.items + at + before_wrap, data, size - before_wrap);
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_SEQ_CST);

	/* The fullest that it can have been: more may have come before the room was given back. */
	size_t fullest = __atomic_load_n(&ring->control->data_head, __ATOMIC_SEQ_CST) - tail;
	/* Past this, a long record may have been refused while shorter ones still got in. */
	size_t safe_size = rings->data_size - MIN(LARGEST_RECORD, rings->data_size / 4);
	size_t safe_end = at + safe_size;

	for (rings->bytes.count += size; at < rings->bytes.count;) {
		const struct perf_event_header *record = (const void *)(rings->bytes.items + at);
		uint64_t time = time_of(record);

		if (at < safe_end)
			complete_until = time;
		if (!VEC_PUSH(&rings->waiting, (struct waiting_record){time, at}))
			return false;
		at += record->size;
	}
	return fullest < safe_size || note_overflow(rings, complete_until);
}

static bool drop_cpu(struct perf_rings *rings, int cpu)
{
	VEC_FOR_EACH(ring, &rings->rings) {
		if (ring->cpu != cpu)
			continue;
		if (!empty_ring(rings, ring))
			return false;
		close_ring(rings, ring);
		*ring = rings->rings.items[--rings->rings.count];
		break;
	}
	return true;
}

bool perf_rings_add_cpu(struct perf_rings *rings, int cpu, struct error *err)
{
	if (!drop_cpu(rings, cpu) || !VEC_RESERVE(&rings->rings, rings->rings.count + 1))
		return error_no_memory(err);

	AUTO_CLOSE int fd = perf_open_on_cpu(&rings->attr, cpu);

	if (fd < 0 ||
	    epoll_ctl(rings->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}))
		return error_errno(err, "cannot watch CPU %d for new code", cpu);

	void *control = mmap(NULL, rings->page_size + rings->data_size, PROT_READ | PROT_WRITE,
			     MAP_SHARED, fd, 0);

	if (control == MAP_FAILED)
		return error_errno(err, "cannot map a perf ring buffer for CPU %d", cpu);
	rings->rings.items[rings->rings.count++] = (struct ring){cpu, take_fd(&fd), control};
	return true;
}

int perf_rings_event_fd(const struct perf_rings *rings, int cpu)
{
	VEC_FOR_EACH(ring, &rings->rings)
		if (ring->cpu == cpu)
			return ring->fd;
	return -1;
}

int perf_rings_fd(const struct perf_rings *rings)
{
	return rings->epoll_fd;
}

static int by_time(const void *left, const void *right)
{
	const struct waiting_record *a = left, *b = right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->offset, b->offset);
}

/* Until a pass finds nothing, so that no record is handed over a call before its cause. */
static bool empty_all_rings(struct perf_rings *rings)
{
	size_t before = SIZE_MAX;

	for (int pass = 0; pass < MOST_PASSES && rings->waiting.count != before; pass++) {
		before = rings->waiting.count;
		VEC_FOR_EACH(ring, &rings->rings)
			if (!empty_ring(rings, ring))
				return false;
	}
	return true;
}

bool perf_rings_read(struct perf_rings *rings, perf_record_fn *handle, void *context,
		     struct error *err)
{
	bool handled = true;

	if (!empty_all_rings(rings))
		return error_no_memory(err);
	VEC_SORT(&rings->waiting, by_time);
	VEC_FOR_EACH(record, &rings->waiting)
		handled = handled &&
			  handle(context, (const void *)(rings->bytes.items + record->offset),
				 record->time, err);
	rings->waiting.count = rings->bytes.count = 0;
	return handled;
}
