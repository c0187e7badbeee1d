#include "collect/programs.h"

#include "collect/bpf_loading.h"
#include "collect/diagnosis/bpf_trials.h"
#include "util/scope.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#ifdef __x86_64__
#include "profile_direct.skel.h"
#define DIRECT_OBJECT profile_direct_bpf__elf_bytes
_Static_assert(sizeof(struct profile_direct_bpf__rodata) == sizeof(struct profile_bpf__rodata) &&
		       sizeof(struct profile_direct_bpf__bss) == sizeof(struct profile_bpf__bss),
	       "DIRECT_LOADS must not change the variables");
#else
#define DIRECT_OBJECT profile_bpf__elf_bytes
#endif

#define WALK_PAUSE_US 1000
#define HELD_STACKS_PER_READ 256

DEFINE_AUTO(struct profile_bpf *, profile_bpf__destroy)

bool map_view_open(struct map_view *view, const struct bpf_map *map, size_t offset, size_t size,
		   struct error *err)
{
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map),
			   (off_t)offset);

	if (bytes == MAP_FAILED)
		return error_errno(err, "cannot map the BPF map '%s'", bpf_map__name(map));
	*view = (struct map_view){bytes, size};
	return true;
}

bool map_view_open_whole(struct map_view *view, const struct bpf_map *map, struct error *err)
{
	return map_view_open(view, map, 0,
			     (size_t)bpf_map__max_entries(map) * bpf_map__value_size(map), err);
}

void map_view_close(struct map_view *view)
{
	if (view->bytes)
		munmap(view->bytes, view->size);
	view->bytes = NULL;
}

/* Both objects come from one source, so one skeleton fits either. */
static struct profile_bpf *open_object(bool direct_loads)
{
	AUTO(profile_bpf__destroy) struct profile_bpf *bpf = calloc(1, sizeof(*bpf));

	if (!bpf || profile_bpf__create_skeleton(bpf))
		return NULL;
	bpf_loading_silence();
	if (direct_loads)
		bpf->skeleton->data = (void *)DIRECT_OBJECT(&bpf->skeleton->data_sz);

	/* Direct loads name a type by its number, which is right only in the whole BTF. */
	const struct bpf_object_open_opts *options = direct_loads ? NULL : bpf_loading_options();

	return bpf_object__open_skeleton(bpf->skeleton, options) ? NULL : TAKE(bpf);
}

struct profile_bpf *programs_open(bool direct_loads, struct error *err)
{
	struct profile_bpf *bpf = open_object(direct_loads);
	struct bpf_program *program;
	struct bpf_map *map;

	if (!bpf) {
		error_errno(err, "cannot open the BPF programs");
		return NULL;
	}
	bpf_object__for_each_program(program, bpf->obj)
		bpf_program__set_autoload(program, false);
	bpf_object__for_each_map(map, bpf->obj) {
		if (bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF)
			bpf_map__set_max_entries(map, getpagesize());
		else if (bpf_map__type(map) == BPF_MAP_TYPE_TASK_STORAGE)
			bpf_map__set_autocreate(map, false);
		else if (!bpf_map__max_entries(map))
			bpf_map__set_max_entries(map, 1);
	}
	bpf->rodata->kernel_has_btf = kernel_has_btf();
	bpf->rodata->only_spare_spans = !feature_is_allowed("task-storage");
	/* A workload that knew the seed could make two of its stacks share an ID. */
	if (getrandom(&bpf->rodata->settings.hash_seed, sizeof(__u64), GRND_INSECURE) < 0)
		bpf->rodata->settings.hash_seed = (uintptr_t)bpf;
	return bpf;
}

bool programs_load(struct profile_bpf *bpf, struct error *err)
{
	if (!profile_bpf__load(bpf))
		return true;

	int cause = errno;
	bool lacks_jit = cause == EINVAL && bpf_trial_is_interpreted();

	errno = cause;
	/* The interpreter cannot run bpf_loop(). */
	if (lacks_jit)
		return error_set(err, "the kernel refused the BPF programs: calls, --during, "
				      "lock-wait and kmem-live need the BPF JIT, which is off; it "
				      "takes CONFIG_BPF_JIT and net.core.bpf_jit_enable = 1");
	if (errno == ENOMEM)
		return error_set(err,
				 "the kernel has no memory for the BPF maps; lower --map-size");
	/* From the verifier, this says nothing about privileges. */
	if (errno == EACCES)
		return error_set(err, "the kernel's verifier refused the BPF programs (--verbose "
				      "shows why)");
	return error_errno(err, "the kernel refused the BPF programs (--verbose shows why)");
}

DEFINE_AUTO(struct bpf_link *, bpf_link__destroy)

int task_walk_open(const struct bpf_program *iterator)
{
	AUTO(bpf_link__destroy) struct bpf_link *link = bpf_program__attach_iter(iterator, NULL);

	return link ? bpf_iter_create(bpf_link__fd(link)) : -1;
}

bool task_walk_run(int walk, held_stacks *held)
{
	struct held_stack batch[HELD_STACKS_PER_READ];

	for (ssize_t got; (got = read(walk, batch, sizeof(batch)));) {
		/* It pauses after very many tasks that write nothing, and when the program asks. */
		if (got < 0 && errno == EAGAIN)
			usleep(WALK_PAUSE_US);
		else if (got < 0 && errno != EINTR)
			return false;
		for (ssize_t i = 0; held && i < got / (ssize_t)sizeof(*batch); i++)
			if (!VEC_PUSH(held, batch[i]))
				return false;
	}
	return true;
}

static bool visit_tasks(const struct bpf_program *iterator, held_stacks *held, struct error *err)
{
	AUTO_CLOSE int walk = task_walk_open(iterator);

	return (walk >= 0 && task_walk_run(walk, held)) ||
	       error_errno(err, "cannot walk the threads");
}

bool programs_visit_tasks(const struct bpf_program *iterator, struct error *err)
{
	return visit_tasks(iterator, NULL, err);
}

bool programs_list_held_stacks(const struct profile_bpf *bpf, held_stacks *held, struct error *err)
{
	return !programs_hold_stacks(bpf) || visit_tasks(bpf->progs.list_held_stacks, held, err);
}
