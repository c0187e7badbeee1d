#include "track/user/backings.h"

#include "util/basics.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <search.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define DELETED_SUFFIX " (deleted)"
#define VDSO_NAME "[vdso]"
#define GENERATED_NAME "[anonymous]"

#define DESCRIPTORS_TO_OPEN_A_FILE 3
#define UNLOAD_AFTER_NS (120 * NS_PER_SECOND)
/* A file that was just written is apt to be overwritten, so a small one is read at once. */
#define FRESH_FILE_NS (600 * NS_PER_SECOND)
#define FRESH_FILE_MAX_SIZE (2 * MIB)

struct code_sources {
	const struct warnings *warnings;
	LIST_HEAD(, code_source) all;
	void *shared; /* a tsearch() tree, by device, inode and path */
	uint64_t created;
	rlim_t descriptor_budget;
	bool warned_of_descriptors;
};

struct code_sources *code_sources_new(const struct warnings *warnings)
{
	struct code_sources *sources = calloc(1, sizeof(*sources));
	struct rlimit limit = {0};

	if (!sources)
		return NULL;
	getrlimit(RLIMIT_NOFILE, &limit);
	sources->warnings = warnings;
	/* The rest is for writing the profile. */
	sources->descriptor_budget = limit.rlim_cur - limit.rlim_cur / 8;
	return sources;
}

static int by_identity(const void *left, const void *right)
{
	const struct code_source *a = left, *b = right;

	if (a->inode != b->inode)
		return COMPARE(a->inode, b->inode);
	return a->device != b->device ? COMPARE(a->device, b->device) : strcmp(a->path, b->path);
}

static void stop_sharing(struct code_sources *sources, struct code_source *source)
{
	if (source->is_shared)
		tdelete(source, &sources->shared, by_identity);
	source->is_shared = false;
}

static void destroy(struct code_sources *sources, struct code_source *source)
{
	stop_sharing(sources, source);
	LIST_REMOVE(source, link);
	binary_free(source->binary);
	jit_symbols_free(source->jit);
	free(source->path);
	free(source->label);
	free(source);
}

void code_sources_free(struct code_sources *sources)
{
	while (sources && !LIST_EMPTY(&sources->all))
		destroy(sources, LIST_FIRST(&sources->all));
	free(sources);
}

struct code_source *code_source_hold(struct code_source *source)
{
	source->references++;
	return source;
}

void code_source_release(struct code_source *source)
{
	if (source)
		source->references--;
}

void code_sources_sweep(struct code_sources *sources)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	for (struct code_source *source = LIST_FIRST(&sources->all), *next; source; source = next) {
		next = LIST_NEXT(source, link);
		if (source->was_used)
			source->last_used_ns = now;
		source->was_used = false;
		if (!source->references)
			destroy(sources, source);
		else if (source->binary && now - source->last_used_ns > UNLOAD_AFTER_NS)
			binary_unload(source->binary);
	}
}

/* A new descriptor takes the lowest free number, which shows how many are in use. */
static bool is_within_budget(const struct code_sources *sources)
{
	int probes[DESCRIPTORS_TO_OPEN_A_FILE];
	bool fits = true;

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		probes[i] = open("/", O_PATH | O_CLOEXEC);
		fits = fits && probes[i] >= 0 && (rlim_t)probes[i] < sources->descriptor_budget;
	}
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		close_at_exit(&probes[i]);
	return fits;
}

static bool may_open_more(struct code_sources *sources)
{
	if (is_within_budget(sources))
		return true;
	if (!sources->warned_of_descriptors)
		warnings_add(sources->warnings,
			     "too many binaries to keep open, so some user frames have only their "
			     "file's name; raise the limit with 'ulimit -n'");
	sources->warned_of_descriptors = true;
	return false;
}

static struct code_source *add_source(struct code_sources *sources, const char *path)
{
	struct code_source *source = calloc(1, sizeof(*source));

	if (!source)
		return NULL;
	LIST_INSERT_HEAD(&sources->all, source, link);
	source->serial = ++sources->created;
	source->references = 1;
	source->was_used = true;
	source->path = strdup(path);
	if (asprintf(&source->label, path[0] == '[' ? "%s" : "[%s]", basename(path)) < 0)
		source->label = NULL;
	if (source->path && source->label)
		return source;
	destroy(sources, source);
	return NULL;
}

bool mapping_is_generated(const struct reported_mapping *mapping)
{
	static const char *const kernel_code[] = {VDSO_NAME, "[vsyscall]", "[uprobes]"};
	/* The kernel's names for anonymous memory that is shared, or in huge pages. */
	static const char *const memory_files[] = {"/dev/zero", "/SYSV", "/anon_hugepage"};

	for (size_t i = 0; i < ARRAY_SIZE(kernel_code); i++)
		if (equals(mapping->path, kernel_code[i]))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(memory_files); i++)
		if (starts_with(mapping->path, memory_files[i]))
			return true;
	return !mapping->inode;
}

struct code_source *code_sources_generated(struct code_sources *sources,
					   const struct mapper *mapper)
{
	struct code_source *source = add_source(sources, GENERATED_NAME);

	if (!source)
		return NULL;
	source->is_generated = true;
	if (mapper->tid && may_open_more(sources))
		source->jit = jit_symbols_new(mapper->tid,
					      mapper->unix_ns ? mapper->unix_ns : UINT64_MAX);
	return source;
}

/* Every 64-bit process has the same one as we do. It ends with its section headers. */
static int copy_our_vdso(void)
{
	const ElfW(Ehdr) *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);
	size_t size = vdso ? vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize : 0;
	AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);

	return size && fd >= 0 && write(fd, vdso, size) == (ssize_t)size ? take_fd(&fd) : -1;
}

static void open_file(struct code_source *source, const struct reported_mapping *mapping,
		      const struct mapper *mapper)
{
	int fd = find_mapped_file(mapping, source->path, mapper);
	struct stat status;

	if (fd < 0)
		return;
	source->binary = binary_new(fd, find_foreign_root(mapper), source->path);
	if (!source->binary || fstat(fd, &status))
		return;
	source->device = status.st_dev;
	source->inode = status.st_ino;
	if (mapper->unix_ns && (size_t)status.st_size <= FRESH_FILE_MAX_SIZE &&
	    timespec_ns(status.st_ctim) + FRESH_FILE_NS > mapper->unix_ns)
		binary_load(source->binary);
}

static struct code_source *find_shared(struct code_sources *sources, const struct code_source *key)
{
	struct code_source **found = tfind(key, &sources->shared, by_identity);

	if (!found)
		return NULL;
	if (binary_is_untouched((*found)->binary))
		return code_source_hold(*found);
	stop_sharing(sources, *found);
	return NULL;
}

/*
 * Sources are known by what stat() says, since a mapping's own numbers repeat between btrfs
 * snapshots. Where the two differ, a file is recognised only after it has been opened again.
 */
static struct code_source *share(struct code_sources *sources, struct code_source *source)
{
	struct code_source *known = find_shared(sources, source);

	if (known) {
		destroy(sources, source);
		return known;
	}
	source->is_shared = tsearch(source, &sources->shared, by_identity);
	return source;
}

struct code_source *code_sources_file(struct code_sources *sources,
				      const struct reported_mapping *mapping,
				      const struct mapper *mapper)
{
	size_t suffix = ends_with(mapping->path, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0;
	AUTO_FREE char *path = strndup(mapping->path, strlen(mapping->path) - suffix);

	if (!path)
		return NULL;

	bool is_vdso = equals(path, VDSO_NAME);

	/* A 32-bit process has another. */
	if (is_vdso && mapping->start <= UINT32_MAX)
		return add_source(sources, path);

	struct code_source key = {mapping->device, mapping->inode, path};
	struct code_source *source = find_shared(sources, &key);

	if (source)
		return source;
	source = add_source(sources, path);
	if (!source || !may_open_more(sources))
		return source;
	if (is_vdso)
		source->binary = binary_new(copy_our_vdso(), -1, path);
	else if (mapping->inode)
		open_file(source, mapping, mapper);
	return source->binary ? share(sources, source) : source;
}
