/*
 * A file must be opened soon after it is mapped, before it or its process goes away. But perf puts
 * every fork and exit in the same ring, and waking for each would be most of our CPU time. So the
 * rings wake us only as they fill, and BPF wakes us for new code.
 */
#include "track/user/mapping_watch.h"

#include "collect/bpf_loading.h"
#include "collect/questions.h"
#include "mapping_watch.skel.h"
#include "util/basics.h"

#include <bpf/bpf.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

/* Per CPU: the records of about 300 execs. */
#define RING_SIZE (256 * KIB)
/* Each drain reads the rings anyway. */
#define LONGEST_DELAY_NS (600 * NS_PER_MS)

struct mapping_watch {
	struct mapping_watch_bpf *bpf; /* NULL if it cannot be loaded */
	struct perf_rings *rings;
	struct ring_buffer *wakeups; /* NULL if the rings wake us at each record */
	/*
	 * After a wake-up the rings are read again, at doubling delays. BPF runs just before perf
	 * writes its record, and does not see a new program's mprotect().
	 */
	int timer_fd;
	uint64_t delay_ns, due_ns; /* 0 while the timer is off */
	uint64_t wanted_delay_ns; /* the shortest that BPF has asked for since the last read */
};

static bool attach(struct mapping_watch *watch, int generations_fd, bool sees_mappings)
{
	struct mapping_watch_bpf *bpf = mapping_watch_bpf__open_opts(bpf_loading_options());

	if (!bpf)
		return false;
	bpf->rodata->kernel_has_btf = sees_mappings;
	bpf_program__set_autoload(bpf->progs.on_tree_write, sees_mappings);
	bpf_program__set_autoload(bpf->progs.on_new_area, !sees_mappings);
	if (bpf_map__reuse_fd(bpf->maps.generations, generations_fd) ||
	    mapping_watch_bpf__load(bpf) || mapping_watch_bpf__attach(bpf)) {
		int cause = errno;

		mapping_watch_bpf__destroy(bpf);
		errno = cause;
		return false;
	}
	watch->bpf = bpf;
	return true;
}

static int on_wakeup(void *context, void *delay, size_t size __attribute__((unused)))
{
	struct mapping_watch *watch = context;

	watch->wanted_delay_ns = MIN(watch->wanted_delay_ns, *(const uint64_t *)delay);
	return 0;
}

static bool also_wait_for(const struct mapping_watch *watch, int fd)
{
	return !epoll_ctl(perf_rings_fd(watch->rings), EPOLL_CTL_ADD, fd,
			  &(struct epoll_event){.events = EPOLLIN});
}

static bool open_wakeups(struct mapping_watch *watch, struct error *err)
{
	int map_fd = bpf_map__fd(watch->bpf->maps.code_wakeups);

	watch->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	return (watch->timer_fd >= 0 &&
		(watch->wakeups = ring_buffer__new(map_fd, on_wakeup, watch, NULL)) &&
		also_wait_for(watch, map_fd) && also_wait_for(watch, watch->timer_fd)) ||
	       error_errno(err, "cannot watch for new user code");
}

DEFINE_AUTO(struct mapping_watch *, mapping_watch_close)

struct mapping_watch *mapping_watch_open(const struct code_watch_setup *setup, struct error *err)
{
	AUTO(mapping_watch_close) struct mapping_watch *watch = calloc(1, sizeof(*watch));

	if (!watch) {
		error_no_memory(err);
		return NULL;
	}
	watch->timer_fd = -1;

	bool sees_mappings = kernel_has_btf() && attach(watch, setup->generations_fd, true);
	struct perf_event_attr wanted = {.config = PERF_COUNT_SW_BPF_OUTPUT,
					 .mmap = 1,
					 .mmap2 = 1,
					 .comm = 1,
					 .comm_exec = 1,
					 .task = 1,
					 .wakeup_watermark = sees_mappings ? RING_SIZE / 4 : 0};

	if (!sees_mappings && !attach(watch, setup->generations_fd, false))
		warnings_add(
			setup->warnings,
			"cannot watch for replaced user code (%s), so more frames may be '%s', "
			"and code that is moved or shared may be misnamed",
			strerror(errno), PROFILE_AMBIGUOUS);
	watch->rings = perf_rings_new(&wanted, RING_SIZE / (size_t)getpagesize(), err);
	if (!watch->rings || (sees_mappings && !open_wakeups(watch, err)))
		return NULL;
	for (size_t i = 0; i < setup->cpu_count; i++)
		if (!mapping_watch_add_cpu(watch, setup->cpus[i], err))
			return NULL;
	return TAKE(watch);
}

void mapping_watch_close(struct mapping_watch *watch)
{
	if (!watch)
		return;
	ring_buffer__free(watch->wakeups);
	close_at_exit(&watch->timer_fd);
	perf_rings_free(watch->rings);
	mapping_watch_bpf__destroy(watch->bpf);
	free(watch);
}

bool mapping_watch_add_cpu(struct mapping_watch *watch, int cpu, struct error *err)
{
	if (!perf_rings_add_cpu(watch->rings, cpu, err))
		return false;

	int event = perf_rings_event_fd(watch->rings, cpu);

	return !watch->bpf ||
	       !bpf_map_update_elem(bpf_map__fd(watch->bpf->maps.notes), &cpu, &event, BPF_ANY) ||
	       error_errno(err, "cannot watch CPU %d for new code", cpu);
}

int mapping_watch_fd(const struct mapping_watch *watch)
{
	return perf_rings_fd(watch->rings);
}

static void set_timer(struct mapping_watch *watch, uint64_t delay_ns)
{
	watch->delay_ns = delay_ns <= LONGEST_DELAY_NS ? delay_ns : 0;
	watch->due_ns = watch->delay_ns ? clock_ns(CLOCK_MONOTONIC) + delay_ns : 0;
	timerfd_settime(watch->timer_fd, 0,
			&(struct itimerspec){.it_value.tv_nsec = (long)watch->delay_ns}, NULL);
}

static void take_wakeups(struct mapping_watch *watch)
{
	watch->wanted_delay_ns = UINT64_MAX;
	ring_buffer__consume(watch->wakeups);

	uint64_t wanted_ns = watch->wanted_delay_ns;

	if (watch->due_ns && clock_ns(CLOCK_MONOTONIC) >= watch->due_ns)
		set_timer(watch, MIN(2 * watch->delay_ns, wanted_ns));
	else if (wanted_ns < (watch->due_ns ? watch->delay_ns : UINT64_MAX))
		set_timer(watch, wanted_ns);
}

bool mapping_watch_read(struct mapping_watch *watch, perf_record_fn *handle, void *context,
			struct error *err)
{
	if (watch->wakeups)
		take_wakeups(watch);
	return perf_rings_read(watch->rings, handle, context, err);
}

/* Other kernels skip them only in interrupts, which change no process's mappings. */
bool mapping_watch_was_skipped(const struct mapping_watch *watch)
{
	return watch->bpf &&
	       (program_misses(watch->bpf->progs.on_tree_write) ||
		program_misses(watch->bpf->progs.on_new_task)) &&
	       kernel_preempts_tracepoints();
}
