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

struct unopened_file {
	struct reported_mapping mapping;
	struct mapper mapper;
};

struct backings {
	const struct warnings *warnings;
	LIST_HEAD(, backing) all;
	void *shared; /* a tsearch() tree, by device, inode and path */
	uint64_t created;
	struct jit_context jit;
	/* Files are opened as they are mapped up to the first, and when sampled up to the second.
	 */
	rlim_t early_budget, descriptor_budget;
	bool is_full; /* until the next sweep */
	bool warned_of_descriptors;
};

struct backings *backings_new(const struct warnings *warnings)
{
	struct backings *backings = calloc(1, sizeof(*backings));
	struct rlimit limit = {0};

	if (!backings)
		return NULL;
	getrlimit(RLIMIT_NOFILE, &limit);
	backings->warnings = backings->jit.warnings = warnings;
	backings->early_budget = limit.rlim_cur - limit.rlim_cur / 4;
	/* The rest is for CPUs that come online, and for writing the profile. */
	backings->descriptor_budget = limit.rlim_cur - limit.rlim_cur / 8;
	return backings;
}

static int by_identity(const void *left, const void *right)
{
	const struct backing *a = left, *b = right;

	if (a->inode != b->inode)
		return COMPARE(a->inode, b->inode);
	return a->device != b->device ? COMPARE(a->device, b->device) : strcmp(a->path, b->path);
}

static void stop_sharing(struct backings *backings, struct backing *backing)
{
	if (backing->is_shared)
		tdelete(backing, &backings->shared, by_identity);
	backing->is_shared = false;
}

static void destroy(struct backings *backings, struct backing *backing)
{
	stop_sharing(backings, backing);
	LIST_REMOVE(backing, link);
	binary_free(backing->binary);
	jit_symbols_free(backing->jit);
	dump_file_free(backing->dump);
	free(backing->unopened);
	free(backing->path);
	free(backing->label);
	free(backing);
}

void backings_free(struct backings *backings)
{
	while (backings && !LIST_EMPTY(&backings->all))
		destroy(backings, LIST_FIRST(&backings->all));
	free(backings);
}

struct backing *backing_hold(struct backing *backing)
{
	if (backing)
		backing->references++;
	return backing;
}

void backing_release(struct backing *backing)
{
	if (backing)
		backing->references--;
}

void backings_sweep(struct backings *backings)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	backings->is_full = false;
	for (struct backing *backing = LIST_FIRST(&backings->all), *next; backing; backing = next) {
		next = LIST_NEXT(backing, link);
		if (backing->was_used)
			backing->last_used_ns = now;
		backing->was_used = false;
		if (!backing->references) {
			backing_release(backing->heritage.parent);
			destroy(backings, backing);
		} else if (backing->binary && now - backing->last_used_ns > UNLOAD_AFTER_NS) {
			binary_unload(backing->binary);
		}
	}
}

/* A new descriptor takes the lowest free number, which shows how many are in use. */
static bool is_within_budget(rlim_t budget)
{
	int probes[DESCRIPTORS_TO_OPEN_A_FILE];
	bool fits = true;

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		probes[i] = open("/", O_PATH | O_CLOEXEC);
		fits = fits && probes[i] >= 0 && (rlim_t)probes[i] < budget;
	}
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		close_at_exit(&probes[i]);
	return fits;
}

static bool may_open_more(struct backings *backings, rlim_t budget)
{
	if (is_within_budget(budget))
		return true;
	if (!backings->warned_of_descriptors)
		warnings_add(backings->warnings,
			     "too many binaries to keep open, so some user frames may have only "
			     "their file's name; raise the limit with 'ulimit -n'");
	backings->warned_of_descriptors = true;
	return false;
}

static struct backing *add_backing(struct backings *backings, const char *path)
{
	struct backing *backing = calloc(1, sizeof(*backing));

	if (!backing)
		return NULL;
	LIST_INSERT_HEAD(&backings->all, backing, link);
	backing->owner = backings;
	backing->serial = ++backings->created;
	backing->references = 1;
	backing->was_used = true;
	backing->path = strdup(path);
	if (asprintf(&backing->label, path[0] == '[' ? "%s" : "[%s]", basename(path)) < 0)
		backing->label = NULL;
	if (backing->path && backing->label)
		return backing;
	destroy(backings, backing);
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

struct backing *backings_generated(struct backings *backings, const struct mapper *mapper,
				   const struct jit_origin *origin)
{
	struct backing *backing = add_backing(backings, GENERATED_NAME);

	if (!backing)
		return NULL;
	backing->is_generated = true;
	if (mapper->tid && may_open_more(backings, backings->descriptor_budget))
		backing->jit =
			jit_symbols_new(&backings->jit, mapper->tid,
					mapper->unix_ns ? mapper->unix_ns : UINT64_MAX, origin);
	return backing;
}

void backing_add_dump(struct backing *generated, const struct reported_mapping *mapping,
		      const struct mapper *mapper)
{
	struct backings *backings = generated->owner;

	if (!generated->dump && may_open_more(backings, backings->descriptor_budget))
		generated->dump = dump_file_new(&backings->jit, mapping, mapper);
}

/* Every 64-bit process has the same one as we do. It ends with its section headers. */
static int copy_our_vdso(void)
{
	const ElfW(Ehdr) *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);
	size_t size = vdso ? vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize : 0;
	AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);

	return size && fd >= 0 && write(fd, vdso, size) == (ssize_t)size ? take_fd(&fd) : -1;
}

static void open_file(struct backing *backing, const struct reported_mapping *mapping,
		      const struct mapper *mapper)
{
	int fd = find_mapped_file(mapping, backing->path, mapper);
	struct stat status;

	if (fd < 0)
		return;
	backing->binary = binary_new(fd, find_foreign_root(mapper), backing->path);
	if (!backing->binary || fstat(fd, &status))
		return;
	backing->device = status.st_dev;
	backing->inode = status.st_ino;
	if (mapper->unix_ns && (size_t)status.st_size <= FRESH_FILE_MAX_SIZE &&
	    timespec_ns(status.st_ctim) + FRESH_FILE_NS > mapper->unix_ns)
		binary_load(backing->binary);
}

static void open_later(struct backing *backing, const struct reported_mapping *mapping,
		       const struct mapper *mapper)
{
	struct unopened_file *file = malloc(sizeof(*file));

	if (!file)
		return;
	*file = (struct unopened_file){*mapping, *mapper};
	file->mapping.path = backing->path;
	file->mapper.unix_ns = mapper->unix_ns ?: clock_ns(CLOCK_REALTIME);
	backing->unopened = file;
}

struct binary *backing_use(struct backing *backing)
{
	struct backings *backings = backing->owner;

	backing->was_used = true;
	if (!backing->unopened || backings->is_full)
		return backing->binary;
	backings->is_full = !is_within_budget(backings->descriptor_budget);
	if (!backings->is_full) {
		AUTO_FREE struct unopened_file *file = TAKE(backing->unopened);

		open_file(backing, &file->mapping, &file->mapper);
		/* What was remembered of it while it had no names no longer holds. */
		backing->serial = ++backings->created;
	}
	return backing->binary;
}

static struct backing *find_shared(struct backings *backings, const struct backing *key)
{
	struct backing **found = tfind(key, &backings->shared, by_identity);

	if (!found)
		return NULL;
	if (binary_is_untouched((*found)->binary))
		return backing_hold(*found);
	stop_sharing(backings, *found);
	return NULL;
}

/*
 * Backings are known by what stat() says, since a mapping's own numbers repeat between btrfs
 * snapshots. Where the two differ, a file is recognised only after it has been opened again.
 */
static struct backing *share(struct backings *backings, struct backing *backing)
{
	struct backing *known = find_shared(backings, backing);

	if (known) {
		destroy(backings, backing);
		return known;
	}
	backing->is_shared = tsearch(backing, &backings->shared, by_identity);
	return backing;
}

struct backing *backings_file(struct backings *backings, const struct reported_mapping *mapping,
			      const struct mapper *mapper)
{
	size_t suffix = ends_with(mapping->path, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0;
	AUTO_FREE char *path = strndup(mapping->path, strlen(mapping->path) - suffix);

	if (!path)
		return NULL;

	bool is_vdso = equals(path, VDSO_NAME);

	/* A 32-bit process has another. */
	if (is_vdso && mapping->start <= UINT32_MAX)
		return add_backing(backings, path);

	struct backing key = {mapping->device, mapping->inode, path};
	struct backing *backing = find_shared(backings, &key);

	if (backing)
		return backing;
	backing = add_backing(backings, path);
	if (!backing)
		return NULL;
	if (is_vdso && may_open_more(backings, backings->descriptor_budget))
		backing->binary = binary_new(copy_our_vdso(), -1, path);
	else if (mapping->inode && may_open_more(backings, backings->early_budget))
		open_file(backing, mapping, mapper);
	else if (mapping->inode)
		open_later(backing, mapping, mapper);
	return backing->binary ? share(backings, backing) : backing;
}
