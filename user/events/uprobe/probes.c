#include "events/uprobe/probes.h"

#include "collect/bpf_loading.h"
#include "collect/diagnosis/bpf_trials.h"
#include "resolve/elf/elf_file.h"
#include "util/basics.h"
#include "util/files.h"
#include "util/text.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define UPROBE_PMU_TYPE "/sys/bus/event_source/devices/uprobe/type"
#define OUR_PROGRAM "/proc/self/exe"
/* Without uprobe.multi, each probe takes a descriptor, and an RCU grace period to remove. */
#define MOST_SINGLE_PROBES 1000
#define MOST_MULTI_PROBES 20000
#define NAMES_IN_WARNINGS 5
#define KERNELS_ENOTSUPP 524

/* BPF_TRACE_UPROBE_MULTI and its request are newer than the libbpf that we build with. */
#define UPROBE_MULTI ((enum bpf_attach_type)48)

struct multi_link_request {
	uint32_t program, target, attach_type, link_flags;
	uint64_t path, offsets, semaphores, cookies;
	uint32_t count, at_return, pid, padding;
};

struct probing {
	struct attachments *attachments;
	const struct uprobe_request *request;
	bool is_multi;
	/* Parallel to the functions. */
	VEC(uint64_t) offsets, cookies, semaphores;
	struct name_list refused;
};

static int link_multi(struct multi_link_request request)
{
	request.attach_type = UPROBE_MULTI;
	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
}

static bool kernel_has_multi(void)
{
	AUTO_CLOSE int program = bpf_trial_load(BPF_PROG_TYPE_KPROBE, UPROBE_MULTI);
	const uint64_t offset = 0;
	struct multi_link_request request = {(uint32_t)program, .path = (uintptr_t) "/",
					     .offsets = (uintptr_t)&offset, .count = 1};

	/* Only a kernel that has it gets as far as finding that this is no regular file. */
	if (program < 0 || link_multi(request) >= 0 || errno != EBADF)
		return false;
	/* The first versions took a PID for one thread. The fix also made them refuse this one. */
	request.pid = UINT32_MAX;
	return link_multi(request) < 0 && errno == EINVAL;
}

bool uprobes_are_available(struct error *err)
{
	return file_read_number(UPROBE_PMU_TYPE, -1) >= 0 ||
	       error_set(err, "this kernel has no uprobes (CONFIG_UPROBE_EVENTS); use -e cpu");
}

void uprobes_prepare(struct bpf_program *program)
{
	if (!bpf_program__autoload(program) && kernel_has_multi())
		bpf_program__set_expected_attach_type(program, UPROBE_MULTI);
	bpf_program__set_autoload(program, true);
}

bool uprobes_let_sleep(struct bpf_program *program, const struct event *event)
{
	return event->fields && event->fields->program.paged_count && kernel_has_btf() &&
	       bpf_trial_sleeping(BPF_PROG_TYPE_KPROBE) &&
	       !bpf_program__set_flags(program, bpf_program__flags(program) | BPF_F_SLEEPABLE);
}

/* Whether the failure is about the function's first instruction, and not about us. */
static bool is_refusal(int error_number)
{
	return error_number == KERNELS_ENOTSUPP || error_number == EOPNOTSUPP ||
	       error_number == EINVAL || error_number == ENOEXEC || error_number == EILSEQ;
}

/* Of functions in one file. False sets errno. */
static bool link_range(const struct probing *probing, size_t first, size_t count, pid_t pid,
		       struct attachment *attachment)
{
	const struct uprobe_request *request = probing->request;
	char path[PROBED_PATH_SIZE];
	LIBBPF_OPTS(bpf_uprobe_opts, options, .bpf_cookie = probing->cookies.items[first],
		    .ref_ctr_offset = probing->semaphores.items[first],
		    .retprobe = request->at_return);

	probed_file_path(request->found->functions.items[first].file, path);
	if (!probing->is_multi) {
		attachment->link = bpf_program__attach_uprobe_opts(
			request->program, pid, path, probing->offsets.items[first], &options);
		return attachment->link;
	}
	attachment->fd = link_multi((struct multi_link_request){
		(uint32_t)bpf_program__fd(request->program), .path = (uintptr_t)path,
		.offsets = (uintptr_t)(probing->offsets.items + first),
		.semaphores = (uintptr_t)(probing->semaphores.items + first),
		.cookies = (uintptr_t)(probing->cookies.items + first), .count = (uint32_t)count,
		.at_return = request->at_return, .pid = pid == EVERY_PROCESS ? 0 : (uint32_t)pid});
	return attachment->fd >= 0;
}

/* uprobe.multi takes all of its functions or none, so a refused one is found by halving. */
static bool attach_range(struct probing *probing, size_t first, size_t count, pid_t pid,
			 struct error *err)
{
	const char *name = probing->request->found->functions.items[first].name;
	struct attachment attachment = {.cpu = EVERY_CPU};

	if (probing->is_multi || count == 1) {
		if (link_range(probing, first, count, pid, &attachment))
			return attachments_add(probing->attachments, attachment, err);
		if (!is_refusal(errno)) {
			error_errno(err, "cannot attach a uprobe to %s", name);
			return uprobes_explain(err);
		}
	}
	if (count > 1)
		return attach_range(probing, first, count / 2, pid, err) &&
		       attach_range(probing, first + count / 2, count - count / 2, pid, err);
	name_list_add(&probing->refused, name);
	return true;
}

/* The kernel looks at an instruction only once it is mapped, and from then on refuses in silence.
 */
static bool attach_in_file(struct probing *probing, size_t first, size_t count, struct error *err)
{
	const struct probed_file *file = probing->request->found->functions.items[first].file;
	void *mapped = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, file->fd, 0);
	bool is_attached = attach_range(probing, first, count, file->only_pid, err);

	if (mapped != MAP_FAILED)
		munmap(mapped, file->size);
	return is_attached;
}

static bool attach_all(struct probing *probing, struct error *err)
{
	const struct uprobe_request *request = probing->request;
	const struct user_function *functions = request->found->functions.items;
	size_t count = request->found->functions.count;

	for (size_t i = 0; i < count; i++)
		if (!VEC_PUSH(&probing->offsets, functions[i].offset) ||
		    !VEC_PUSH(&probing->semaphores, functions[i].semaphore_offset) ||
		    !VEC_PUSH(&probing->cookies, request->cookie + i * request->cookie_step))
			return error_no_memory(err);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && functions[end].file == functions[first].file)
			end++;
		if (!attach_in_file(probing, first, end - first, err))
			return false;
	}
	return true;
}

bool uprobes_explain(struct error *err)
{
	if (err->errno_value != EACCES && err->errno_value != EPERM)
		return false;
	TEXT_APPEND(err->message, "; ", "this kernel wants CAP_SYS_ADMIN for that, so use sudo");
	/* Keeps the usual causes from being added. */
	err->errno_value = 0;
	return false;
}

bool uprobes_attach(struct attachments *attachments, const struct uprobe_request *request,
		    struct error *err)
{
	struct probing probing = {attachments, request,
				  bpf_program__expected_attach_type(request->program) ==
					  UPROBE_MULTI,
				  .refused.limit = NAMES_IN_WARNINGS};
	size_t count = request->found->functions.count;
	size_t limit = probing.is_multi ? MOST_MULTI_PROBES : MOST_SINGLE_PROBES;

	if (count > limit)
		return error_usage(err,
				   "'%s' matches %zu functions, and the limit is %zu%s; narrow the "
				   "glob",
				   request->event->name, count, limit,
				   probing.is_multi ? "" : " on a kernel without uprobe.multi");

	bool is_attached = attach_all(&probing, err);

	VEC_FREE(&probing.offsets);
	VEC_FREE(&probing.cookies);
	VEC_FREE(&probing.semaphores);
	if (!is_attached)
		return false;
	if (probing.refused.count == count)
		return error_set(err,
				 "the kernel cannot probe the first instruction of %s; probe a "
				 "caller instead",
				 name_list_finish(&probing.refused));
	if (probing.refused.count && !request->at_return)
		warnings_add(attachments->config->warnings,
			     "%s: the kernel cannot probe the first instruction of %zu of the %zu "
			     "functions: %s",
			     request->event->name, probing.refused.count, count,
			     name_list_finish(&probing.refused));
	return true;
}

/* Whether the first thread has ended, and others go on. */
static bool has_lost_first_thread(pid_t pid)
{
	const nlink_t links_with_one_thread = 3;
	char root[32], threads[32];
	struct stat status;

	snprintf(root, sizeof(root), "/proc/%d/root", pid);
	snprintf(threads, sizeof(threads), "/proc/%d/task", pid);
	return stat(root, &status) && errno == ENOENT && !stat(threads, &status) &&
	       status.st_nlink > links_with_one_thread;
}

bool uprobes_watch(struct attachments *attachments, const struct event *event, probed_files *files,
		   struct error *err)
{
	struct probed_file *file = files->items;

	if (file->only_pid == EVERY_PROCESS || file->has_lost_process ||
	    !has_lost_first_thread(file->only_pid))
		return true;
	file->has_lost_process = true;
	attachments_doubt_always(attachments, ACCOUNT_hidden_probes);
	return error_set(err,
			 "the first thread of process %d has ended, which may end %s too; add "
			 "--children to probe the whole file",
			 file->only_pid, event->name);
}

/* On our own entry point, which never runs again. */
bool uprobes_try_single(struct error *err)
{
	AUTO_CLEAR(probed_files_clear) probed_files files = {0};
	struct perf_event_attr attr = {.type = (__u32)file_read_number(UPROBE_PMU_TYPE, -1),
				       .size = sizeof(attr),
				       .uprobe_path = (uintptr_t)OUR_PROGRAM};
	const char *rest;
	uint64_t offset = 0;
	GElf_Ehdr header;

	if (!uprobes_are_available(err) ||
	    !probed_files_find(&files, OUR_PROGRAM, &rest, NULL, err))
		return false;

	AUTO(elf_end) Elf *elf = elf_file_from_fd(files.items[0].fd);

	if (!gelf_getehdr(elf, &header) ||
	    !binary_offset_of(files.items[0].binary, header.e_entry, &offset))
		return error_set(err, "cannot find our own entry point");
	attr.probe_offset = offset;

	AUTO_CLOSE int event =
		(int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (event >= 0)
		return true;
	error_errno(err, "cannot attach a uprobe");
	return uprobes_explain(err);
}

/* uprobe.multi needs fewer capabilities. */
bool uprobes_try(struct error *err)
{
	return uprobes_try_multi(err) || uprobes_try_single(err);
}

bool uprobes_try_multi(struct error *err)
{
	return uprobes_are_available(err) &&
	       (kernel_has_multi() ||
		error_set(err, "uprobes are attached and removed one by one, which is slow for a "
			       "wide glob; use Linux 6.10 or later"));
}
