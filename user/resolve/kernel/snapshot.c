#include "resolve/kernel/snapshot.h"

#include "resolve/kernel/bpf_programs.h"
#include "resolve/kernel/kcore.h"
#include "resolve/kernel/symbol_sources.h"
#include "util/basics.h"
#include "util/caller.h"
#include "util/scope.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>

#define WHOLE_FILE SIZE_MAX
#define UNFINISHED_KALLSYMS SYSROOT_KALLSYMS ".unfinished"
#define FOLDERS_HELD_OPEN 8

DEFINE_AUTO(DIR *, closedir)

struct snapshot {
	const struct survey_request *from;
	const char *folder;
	module_listing modules;
};

static bool make_private_folder(const char *path)
{
	WITH_CALLER_RIGHTS;
	struct file_owner caller = caller_behind_sudo();

	if (mkdir(path, S_IRWXU) != 0)
		return false;
	(void)!lchown(path, caller.user, caller.group);
	return true;
}

static bool make_parents(const struct snapshot *snapshot, struct path *path, struct error *err)
{
	char *slash = path->text + strnlen(path->text, strlen(snapshot->folder));

	while (*slash && (slash = strchr(slash + 1, '/'))) {
		*slash = '\0';
		if (!make_private_folder(path->text) && errno != EEXIST)
			return error_errno(err, "cannot create %s", path->text);
		*slash = '/';
	}
	return true;
}

/* Not an atomic file: there are thousands, and each of those waits for the disk. */
static FILE *create_file(const struct snapshot *snapshot, const char *file, struct error *err)
{
	WITH_CALLER_RIGHTS;
	struct path path = sysroot_path(snapshot->folder, file);

	if (!make_parents(snapshot, &path, err))
		return NULL;

	/* The folder may have been there before, and be open to all. */
	AUTO_CLOSE int fd =
		open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	FILE *output = fd < 0 ? NULL : fdopen(fd, "w");
	struct file_owner caller = caller_behind_sudo();

	if (output)
		(void)!fchown(take_fd(&fd), caller.user, caller.group);
	else
		error_errno(err, "cannot create %s", path.text);
	return output;
}

static bool finish_file(const struct snapshot *snapshot, FILE *output, struct error *err)
{
	bool failed = ferror(output);

	return (fclose(output) == 0 && !failed) ||
	       error_errno(err, "cannot write the snapshot into %s", snapshot->folder);
}

/* A source that may not be read is left out, unless it is required. */
static bool copy_file(const struct snapshot *snapshot, const char *source, const char *file,
		      size_t limit, bool is_required, struct error *err)
{
	AUTO(fclose) FILE *input = source ? fopen(source, "re") : NULL;
	char buffer[16 * KIB];

	if (!input)
		return !source || !is_required || error_errno(err, "cannot open %s", source);

	AUTO(fclose) FILE *output = create_file(snapshot, file, err);

	if (!output)
		return false;
	for (size_t got; (got = fread(buffer, 1, MIN(sizeof(buffer), limit), input)); limit -= got)
		fwrite(buffer, 1, got, output);
	if (ferror(input) && is_required)
		return error_errno(err, "cannot read %s", source);
	return finish_file(snapshot, TAKE(output), err);
}

static bool copy_from_root(const struct snapshot *snapshot, const char *file, struct error *err)
{
	return copy_file(snapshot, sysroot_path(snapshot->from->root, file).text, file, MIB, false,
			 err);
}

static bool copy_module(const struct snapshot *snapshot, const char *name, struct error *err)
{
	struct path sections = module_path("", name, "sections", "");
	AUTO(closedir)
	DIR *folder = opendir(sysroot_path(snapshot->from->root, sections.text).text);

	if (!sections.text[0])
		return true;
	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		if (entry->d_type != DT_DIR &&
		    !copy_from_root(snapshot, module_path("", name, "sections", entry->d_name).text,
				    err))
			return false;
	return copy_from_root(snapshot, module_path("", name, "notes", MODULE_BUILD_ID_NOTE).text,
			      err);
}

static bool copy_sys(const struct snapshot *snapshot, struct error *err)
{
	if (!snapshot->from->root)
		return true;
	VEC_FOR_EACH(module, &snapshot->modules)
		if (!copy_module(snapshot, module->name, err))
			return false;
	return copy_from_root(snapshot, SYSROOT_VERSION, err) &&
	       copy_from_root(snapshot, SYSROOT_NOTES, err);
}

/* Only its headers: the rest is the machine's memory. */
static bool copy_kcore(const struct snapshot *snapshot, struct error *err)
{
	struct kcore kcore = {0};

	if (!snapshot->from->kcore || !kcore_read(snapshot->from->kcore, &kcore, IGNORE_ERROR))
		return true;

	size_t size = kcore.header_bytes;

	kcore_clear(&kcore);
	return copy_file(snapshot, snapshot->from->kcore, SYSROOT_KCORE, size, true, err);
}

static bool save_bpf_functions(const struct snapshot *snapshot, struct error *err)
{
	if (!snapshot->from->is_live)
		return copy_file(snapshot, snapshot->from->bpf_functions, SYSROOT_BPF_FUNCTIONS,
				 WHOLE_FILE, true, err);

	AUTO(fclose) FILE *output = create_file(snapshot, SYSROOT_BPF_FUNCTIONS, err);
	code_segments functions = {0};
	bool read = output && bpf_programs_read(NULL, &functions, err);

	if (read)
		bpf_functions_write(&functions, output);
	code_segments_clear(&functions);
	return read && finish_file(snapshot, TAKE(output), err);
}

static bool list_modules(const struct snapshot *snapshot, module_listing *listing,
			 struct error *err)
{
	return !snapshot->from->modules ||
	       modules_read(snapshot->from->modules, NULL, listing, err);
}

static bool copy_sources(struct snapshot *snapshot, bool *was_steady, struct error *err)
{
	const struct survey_request *from = snapshot->from;
	module_listing after = {0};
	bool copied =
		copy_kcore(snapshot, err) &&
		(from->vmlinux_is_optional ||
		 copy_file(snapshot, from->vmlinux, SYSROOT_VMLINUX, WHOLE_FILE, true, err)) &&
		list_modules(snapshot, &snapshot->modules, err) && copy_sys(snapshot, err) &&
		copy_file(snapshot, from->modules, SYSROOT_MODULES, WHOLE_FILE, true, err) &&
		save_bpf_functions(snapshot, err) &&
		copy_file(snapshot, from->kallsyms, UNFINISHED_KALLSYMS, WHOLE_FILE, true, err) &&
		list_modules(snapshot, &after, err);

	*was_steady = modules_equal(&snapshot->modules, &after);
	VEC_FREE(&after);
	VEC_FREE(&snapshot->modules);
	return copied;
}

static int remove_below_top(const char *path, const struct stat *status __attribute__((unused)),
			    int kind __attribute__((unused)), struct FTW *place)
{
	return place->level ? remove(path) : 0;
}

/* It was empty before, so all that is in it is ours. The slash follows a link to it. */
static void empty_folder(const char *folder)
{
	WITH_CALLER_RIGHTS;
	nftw(sysroot_path(folder, "/.").text, remove_below_top, FOLDERS_HELD_OPEN,
	     FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* kallsyms takes its name last, so that what an interrupted run leaves is no snapshot at all. */
static bool publish(const char *folder, struct error *err)
{
	WITH_CALLER_RIGHTS;
	struct path unfinished = sysroot_path(folder, UNFINISHED_KALLSYMS);
	AUTO_CLOSE int fd = open(unfinished.text, O_RDONLY | O_CLOEXEC);

	return (fd >= 0 && fsync(fd) == 0 &&
		rename(unfinished.text, sysroot_path(folder, SYSROOT_KALLSYMS).text) == 0) ||
	       error_errno(err, "cannot write the snapshot into %s", folder);
}

static bool copy_steadily(struct snapshot *snapshot, struct error *err)
{
	bool copied = true, was_steady;

	for (int attempt = 0; copied && attempt < STEADY_ATTEMPTS; attempt++) {
		copied = copy_sources(snapshot, &was_steady, err) &&
			 (!was_steady || publish(snapshot->folder, err));
		if (copied && was_steady)
			return true;
		empty_folder(snapshot->folder);
	}
	return copied && error_set(err, "modules keep coming and going; try again");
}

/* In a sticky folder such as /tmp, anyone could have made it, and could steer our writes with
 * links. */
static bool is_strangers(int folder)
{
	struct stat own, parent;

	return fstat(folder, &own) == 0 && fstatat(folder, "..", &parent, 0) == 0 &&
	       parent.st_mode & S_ISVTX && own.st_uid != geteuid() &&
	       own.st_uid != caller_behind_sudo().user;
}

static bool check_empty(const char *path, struct error *err)
{
	WITH_CALLER_RIGHTS;
	AUTO(closedir) DIR *folder = opendir(path);

	if (!folder)
		return error_errno(err, "cannot write a snapshot into %s", path);
	if (is_strangers(dirfd(folder)))
		return error_set(err, "%s is another user's; give a new folder for the snapshot",
				 path);
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (!equals(entry->d_name, ".") && !equals(entry->d_name, ".."))
			return error_set(err, "%s is not empty; give a new folder for the snapshot",
					 path);
	return true;
}

/* Better to hear of hidden addresses or a wrong vmlinux now, than on another machine. */
static bool check_sources(const struct symbol_sources *sources, struct error *err)
{
	struct survey survey = {0};
	bool usable = symbol_sources_survey(sources, &survey, err);

	survey_clear(&survey);
	return usable && (sources->request.kallsyms ||
			  error_set(err, "a snapshot needs kallsyms; name one as well"));
}

bool snapshot_write(const struct kpr_options *options, const char *folder, struct error *err)
{
	struct symbol_sources sources;
	struct snapshot snapshot = {.from = &sources.request, .folder = folder};

	if (!symbol_sources_choose(options, &sources, err) || !check_sources(&sources, err))
		return false;

	bool is_new = make_private_folder(folder);

	if (!is_new && errno != EEXIST)
		return error_errno(err, "cannot create %s", folder);
	if (check_empty(folder, err) && copy_steadily(&snapshot, err))
		return true;
	if (is_new)
		rmdir(folder);
	return false;
}
