#include "collect/bpf_loading.h"

#include "util/scope.h"

#include <bpf/btf.h>
#include <stdarg.h>
#include <sys/mman.h>

DEFINE_AUTO(struct btf *, btf__free)

/* libbpf has one print hook for the process, and gives it no context. */
static const struct warnings *libbpf_log;

bool kernel_has_btf(void)
{
	return access("/sys/kernel/btf/vmlinux", R_OK) == 0;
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
static const char *empty_btf_path(void)
{
	static char path[32];
	AUTO(btf__free) struct btf *btf = btf__new_empty();
	__u32 size;

	if (!btf || btf__add_int(btf, "int", sizeof(int), BTF_INT_SIGNED) < 0)
		return NULL;

	const void *bytes = btf__raw_data(btf, &size);
	AUTO_CLOSE int fd = memfd_create("empty-btf", MFD_CLOEXEC);

	if (!bytes || fd < 0 || write(fd, bytes, size) != (ssize_t)size)
		return NULL;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", take_fd(&fd));
	return path;
}

const struct bpf_object_open_opts *bpf_loading_options(void)
{
	static struct bpf_object_open_opts options = {.sz = sizeof(options)};

	libbpf_set_print(print_libbpf);
	if (!options.btf_custom_path && !kernel_has_btf())
		options.btf_custom_path = empty_btf_path();
	return &options;
}
