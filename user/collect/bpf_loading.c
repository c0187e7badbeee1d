#include "collect/bpf_loading.h"

#include "collect/btf_excerpt.h"
#include "util/basics.h"
#include "util/files.h"
#include "util/scope.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

DEFINE_AUTO(struct btf *, btf__free)

/* libbpf has one print hook for the process, and gives it no context. */
static const struct warnings *libbpf_log;

bool kernel_has_btf(void)
{
	return access(KERNEL_BTF, R_OK) == 0;
}

PRINTF_LIKE_VA(2)
static int print_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	AUTO_FREE char *message = NULL;
	char *rest;

	if (!libbpf_log || level == LIBBPF_DEBUG || vasprintf(&message, format, arguments) < 0)
		return 0;
	for (char *line = strtok_r(message, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		warnings_add(libbpf_log, "%s", line);
	return 0;
}

void bpf_loading_log_to(const struct warnings *log)
{
	libbpf_log = log;
}

/* Against a BTF with no kernel types, libbpf poisons each relocation instead of giving up. */
static struct btf *no_kernel_types(void)
{
	AUTO(btf__free) struct btf *btf = btf__new_empty();

	return btf && btf__add_int(btf, "int", sizeof(int), BTF_INT_SIGNED) > 0 ? TAKE(btf) : NULL;
}

/* The kernel's BTF, as the bytes of its file. */
struct raw_btf {
	void *bytes; /* NULL if it cannot be read */
	size_t size;
	bool is_mapped;
};

static struct raw_btf raw_btf_open(void)
{
	AUTO_CLOSE int fd = open(KERNEL_BTF, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return (struct raw_btf){0};

	/* It can be mapped from Linux 6.16 on. */
	size_t size = status.st_size;
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes != MAP_FAILED)
		return (struct raw_btf){bytes, size, true};
	bytes = file_read(KERNEL_BTF, size, &size, IGNORE_ERROR);
	return (struct raw_btf){bytes, size};
}

static void raw_btf_at_exit(const struct raw_btf *raw)
{
	if (raw->is_mapped)
		munmap(raw->bytes, raw->size);
	else
		free(raw->bytes);
}

bool kernel_btf_mentions(const char *name)
{
	AUTO(raw_btf) struct raw_btf raw = raw_btf_open();

	return raw.bytes && memmem(raw.bytes, raw.size, name, strlen(name) + 1);
}

bool kernel_struct_mentions(const char *struct_name, const char *member)
{
	AUTO(raw_btf) struct raw_btf raw = raw_btf_open();
	AUTO(btf__free)
	struct btf *btf = raw.bytes ? btf_excerpt(raw.bytes, raw.size, &struct_name, 1) : NULL;

	return btf && btf__find_str(btf, member) > 0;
}

bool feature_is_allowed(const char *feature)
{
	const char *list = getenv("KPROBE_PROF_WITHOUT");

	return !list || !strstr(list, feature);
}

static struct btf *needed_kernel_types(void)
{
	static const char *const names[] = {
#include "kernel_types.inc"
	};
	AUTO(raw_btf) struct raw_btf raw = raw_btf_open();

	return raw.bytes ? btf_excerpt(raw.bytes, raw.size, names, ARRAY_SIZE(names)) : NULL;
}

/* With NULL, libbpf reads the kernel's whole BTF. */
static const char *path_of_kernel_types(void)
{
	static char path[32];
	AUTO(btf__free)
	struct btf *btf = kernel_has_btf() ? needed_kernel_types() : no_kernel_types();
	__u32 size;

	if (!btf)
		return NULL;

	const void *bytes = btf__raw_data(btf, &size);
	AUTO_CLOSE int fd = memfd_create("kernel-types", MFD_CLOEXEC);

	if (!bytes || fd < 0 || write(fd, bytes, size) != (ssize_t)size)
		return NULL;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", take_fd(&fd));
	return path;
}

void bpf_loading_silence(void)
{
	libbpf_set_print(print_libbpf);
}

const struct bpf_object_open_opts *bpf_loading_options(void)
{
	static struct bpf_object_open_opts options = {.sz = sizeof(options)};

	bpf_loading_silence();
	if (!options.btf_custom_path)
		options.btf_custom_path = path_of_kernel_types();
	return &options;
}

__u64 program_misses(const struct bpf_program *program)
{
	struct bpf_prog_info info = {0};
	__u32 size = sizeof(info);

	bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
	return info.recursion_misses;
}
