#include "track/kernel/module_watch.h"

#include "collect/bpf_loading.h"
#include "util/basics.h"
#include "util/scope.h"

#include "module_watch.skel.h"

/* struct module has begun with its state, a list head and its name since Linux 2.6. */
#define MODULE_NAME_OFFSET (3 * sizeof(long))

struct module_watch {
	struct module_watch_bpf *bpf;
	struct ring_buffer *ring;
	struct module_news news;
	uint64_t lost_events, last_read_ns;
};

DEFINE_AUTO(struct module_watch *, module_watch_close)

static int keep_event(void *context, void *event, size_t size __attribute__((unused)))
{
	struct module_news *news = context;

	return VEC_PUSH(&news->events, *(const struct module_event *)event) ? 0 : -ENOMEM;
}

static bool attach(struct module_watch *watch, int generations_fd)
{
	watch->bpf = module_watch_bpf__open_opts(bpf_loading_options());
	if (!watch->bpf)
		return false;
	watch->bpf->rodata->name_offset = MODULE_NAME_OFFSET;
	if (bpf_map__reuse_fd(watch->bpf->maps.generations, generations_fd) ||
	    module_watch_bpf__load(watch->bpf) || module_watch_bpf__attach(watch->bpf))
		return false;
	watch->ring = ring_buffer__new(bpf_map__fd(watch->bpf->maps.module_events), keep_event,
				       &watch->news, NULL);
	return watch->ring;
}

struct module_watch *module_watch_open(int generations_fd, struct error *err)
{
	AUTO(module_watch_close) struct module_watch *watch = allocate_zeroed(sizeof(*watch), err);

	if (!watch)
		return NULL;
	watch->last_read_ns = clock_ns(CLOCK_MONOTONIC);
	if (!attach(watch, generations_fd)) {
		error_errno(err, "cannot watch for modules that come and go");
		return NULL;
	}
	return TAKE(watch);
}

void module_watch_close(struct module_watch *watch)
{
	if (!watch)
		return;
	ring_buffer__free(watch->ring);
	module_watch_bpf__destroy(watch->bpf);
	VEC_FREE(&watch->news.events);
	free(watch);
}

int module_watch_fd(const struct module_watch *watch)
{
	return ring_buffer__epoll_fd(watch->ring);
}

/* The kernel skips a program while a task that was preempted in it is on the same CPU. */
static uint64_t skipped_events(const struct module_watch *watch)
{
	struct bpf_program *program;
	uint64_t skipped = 0;

	bpf_object__for_each_program(program, watch->bpf->obj)
		skipped += program_misses(program);
	return skipped;
}

const struct module_news *module_watch_read(struct module_watch *watch, struct error *err)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	watch->news.events.count = 0;
	if (ring_buffer__consume(watch->ring) < 0) {
		error_errno(err, "cannot read the module events");
		return NULL;
	}

	uint64_t lost = __atomic_load_n(&watch->bpf->bss->lost_events, __ATOMIC_ACQUIRE) +
			skipped_events(watch);

	watch->news.lost_after_ns = lost != watch->lost_events ? watch->last_read_ns : 0;
	watch->lost_events = lost;
	watch->last_read_ns = now;
	return &watch->news;
}
