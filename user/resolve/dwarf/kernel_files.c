#include "resolve/dwarf/kernel_files.h"

#include "resolve/elf/elf_file.h"
#include "resolve/kernel/vmlinux.h"
#include "util/caller.h"

#include <fcntl.h>
#include <fts.h>
#include <libgen.h>

#define WHAT_IS_NEEDED "an uncompressed vmlinux, such as a kernel debug package has,"
#define MODULE_SUFFIX ".ko"

static struct debug_info *open_path(const char *path, const struct debug_wanted *wanted)
{
	return debug_info_open(open(path, O_RDONLY | O_CLOEXEC), wanted);
}

/* It becomes part of a path. */
static const char *safe_release(const struct kernel_search *search)
{
	return strchr(search->release, '/') || *search->release == '.' ? "" : search->release;
}

static bool check_build(const char *path, const char *build_id, struct error *err)
{
	struct elf_input input;

	if (!elf_input_open(&input, path, WHAT_IS_NEEDED, err))
		return false;

	struct build_id own = build_id_of_elf(input.elf);

	elf_input_close(&input);
	if (!*build_id)
		return error_set(err,
				 "the kernel's build ID is not known, so nothing shows that %s is "
				 "its vmlinux; leave --vmlinux out",
				 path);
	return equals(own.hex, build_id) ||
	       error_set(err,
			 "%s is from another build (its build ID is %s, the kernel's is %s); "
			 "use the vmlinux of the kernel that ran",
			 path, *own.hex ? own.hex : "missing", build_id);
}

struct debug_info *kernel_files_open_dwarf(const struct kernel_search *search, struct error *err)
{
	struct debug_info *info = open_path(
		search->vmlinux, &(struct debug_wanted){DEBUG_FILE_KERNEL, "", search->servers});

	if (!info)
		error_set(err, "%s has no DWARF; use the vmlinux of the kernel's debug package",
			  search->vmlinux);
	return info;
}

struct debug_info *kernel_files_open_named(const struct kernel_search *search, const char *build_id,
					   struct error *err)
{
	WITH_CALLER_RIGHTS;

	return check_build(search->vmlinux, build_id, err) ? kernel_files_open_dwarf(search, err)
							   : NULL;
}

struct debug_info *kernel_files_open_vmlinux(const struct kernel_search *search,
					     const char *build_id)
{
	struct debug_wanted wanted = {DEBUG_FILE_KERNEL, build_id, search->servers};
	struct kernel_identity kernel;
	struct path found;

	if (!*build_id)
		return NULL;
	snprintf(kernel.release, sizeof(kernel.release), "%s", safe_release(search));
	snprintf(kernel.build_id.hex, sizeof(kernel.build_id.hex), "%s", build_id);

	struct debug_info *info =
		vmlinux_find("", &kernel, &found) ? open_path(found.text, &wanted) : NULL;

	return info ? info : debug_info_open_by_build_id(&wanted);
}

/* NAME.ko, with or without .xz, .debug or the like after it. The kernel writes '-' as '_'. */
static bool is_file_of_module(const char *file, const char *module)
{
	for (; *module; file++, module++)
		if (*file != *module && !(*file == '-' && *module == '_'))
			return false;
	return equals(file, MODULE_SUFFIX) || starts_with(file, MODULE_SUFFIX ".");
}

bool kernel_files_check_modules(const string_list *modules, struct error *err)
{
	WITH_CALLER_RIGHTS;

	VEC_FOR_EACH(path, modules) {
		AUTO_CLOSE int fd = open(*path, O_RDONLY | O_CLOEXEC);

		if (fd < 0)
			return error_errno(err, "--ko: cannot read %s", *path);

		AUTO(debug_info_free)
		struct debug_info *trial = debug_info_open(
			take_fd(&fd), &(struct debug_wanted){DEBUG_FILE_MODULE, ""});

		if (!trial)
			return error_set(err,
					 "--ko: %s is not a module with DWARF; name the .ko from "
					 "before it was stripped, built with CONFIG_DEBUG_INFO",
					 *path);
	}
	return true;
}

bool kernel_files_open_named_module(const struct kernel_search *search, const char *name,
				    const char *build_id, struct debug_info **info,
				    struct error *err)
{
	WITH_CALLER_RIGHTS;
	struct debug_wanted wanted = {DEBUG_FILE_MODULE, build_id, search->servers};
	const char *namesake = NULL;

	*info = NULL;
	VEC_FOR_EACH(path, &search->modules) {
		bool has_its_name = is_file_of_module(basename(sysroot_path("", *path).text), name);

		/* A build ID finds the file whatever it is called. */
		if ((*build_id || (has_its_name && search->takes_any_build)) &&
		    (*info = open_path(*path, &wanted)))
			return true;
		if (has_its_name)
			namesake = *path;
	}
	return !namesake || error_set(err,
				      "--ko: %s is from another build than the module that ran, "
				      "whose build ID is %s; name the file that was loaded",
				      namesake, *build_id ? build_id : "not known");
}

static struct debug_info *search_tree(const char *folder, const char *module,
				      const struct debug_wanted *wanted)
{
	char *roots[] = {(char *)folder, NULL};
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	struct debug_info *info = NULL;

	if (!tree)
		return NULL;
	for (const FTSENT *entry; !info && (entry = fts_read(tree));)
		if (is_file_of_module(entry->fts_name, module))
			info = open_path(entry->fts_path, wanted);
	fts_close(tree);
	return info;
}

static struct debug_info *search_release(const char *root, const char *release, const char *module,
					 const struct debug_wanted *wanted)
{
	char folder[2 * PATH_MAX];

	snprintf(folder, sizeof(folder), "%s/lib/modules/%s", root, release);
	return *release ? search_tree(folder, module, wanted) : NULL;
}

/* A vmlinux may be in a build tree, or in the boot folder of a debug package that was unpacked. */
static struct debug_info *search_beside_vmlinux(const struct kernel_search *search,
						const char *module,
						const struct debug_wanted *wanted)
{
	struct path copy = sysroot_path("", search->vmlinux);
	const char *folder = dirname(copy.text);

	/* Any other folder could be as large as the whole disk. */
	if (access(sysroot_path(folder, "/kernel").text, F_OK) == 0)
		return search_tree(folder, module, wanted);
	return search_release(sysroot_path(folder, "/..").text, safe_release(search), module,
			      wanted);
}

struct debug_info *kernel_files_open_module(const struct kernel_search *search, const char *name,
					    const char *build_id)
{
	static const char *const roots[] = {DEBUG_FOLDER, DEBUG_FOLDER "/usr", ""};
	struct debug_wanted wanted = {DEBUG_FILE_MODULE, build_id, search->servers};

	if (!*build_id && !search->takes_any_build)
		return NULL;

	struct debug_info *info =
		search->vmlinux ? search_beside_vmlinux(search, name, &wanted) : NULL;

	for (size_t i = 0; !info && i < ARRAY_SIZE(roots); i++)
		info = search_release(roots[i], safe_release(search), name, &wanted);
	return info || !*build_id ? info : debug_info_open_by_build_id(&wanted);
}
