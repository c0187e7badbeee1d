#include "profile/debug_files.h"

#include "resolve/dwarf/kernel_files.h"
#include "resolve/dwarf/user_files.h"
#include "resolve/process/binary.h"

#include <inttypes.h>
#include <sys/stat.h>

#define MAX_BUILD_ID_DIGITS 128
#define KEY_SIZE 512
#define NAMES_IN_WARNING 3

static struct binary *binary_of(const struct mapped_code *code)
{
	return code->mapping < code->binaries->count ? code->binaries->items[code->mapping] : NULL;
}

static const char *name_of(const struct mapped_code *code)
{
	return profile_string(code->profile, profile_mapping(code->profile, code->mapping)->name);
}

/* It becomes part of paths and URLs, so anything but hex counts as none. */
static const char *build_id_of(const struct mapped_code *code)
{
	const char *id = profile_string(code->profile,
					profile_mapping(code->profile, code->mapping)->build_id);

	return id[strspn(id, "0123456789abcdef")] || strlen(id) > MAX_BUILD_ID_DIGITS ? "" : id;
}

static struct kernel_search kernel_search_for(const struct debug_files *files,
					      const struct profile *profile)
{
	return (struct kernel_search){profile_string(profile, profile->origin.kernel_release),
				      files->vmlinux, files->servers, files->modules};
}

static bool open_core(struct debug_files *files, const struct mapped_code *code,
		      struct debug_info **info, struct error *err)
{
	struct kernel_search search = kernel_search_for(files, code->profile);

	if (files->vmlinux) {
		*info = kernel_files_open_named(&search, build_id_of(code), err);
		return *info;
	}
	*info = kernel_files_open_vmlinux(&search, build_id_of(code));
	if (!*info)
		warnings_add(
			files->warnings,
			"found no vmlinux with DWARF for Linux %s, so its frames have no lines; "
			"install its debug package, or use --vmlinux or --debuginfod",
			search.release);
	return true;
}

static struct debug_info *open_user(struct debug_files *files, const struct mapped_code *code,
				    int binary)
{
	AUTO_CLOSE int debug_file = binary_of(code) ? binary_open_debug_file(binary_of(code)) : -1;

	return user_files_open_debug_info(
		&(struct user_files){binary, debug_file, name_of(code)},
		&(struct debug_wanted){DEBUG_FILE_USER, build_id_of(code), files->servers});
}

static void note_missed(struct debug_files *files, const struct mapped_code *code, int binary)
{
	bool was_replaced = code->kind == CODE_USER && binary < 0 &&
			    user_files_was_replaced(name_of(code), build_id_of(code));
	struct name_list *missed = was_replaced ? &files->replaced : &files->without_dwarf;

	missed->limit = NAMES_IN_WARNING;
	name_list_add(missed, basename(name_of(code)));
}

static bool open_anew(struct debug_files *files, const struct mapped_code *code, int binary,
		      struct debug_info **info, struct error *err)
{
	struct kernel_search search = kernel_search_for(files, code->profile);

	if (code->kind == CODE_CORE)
		return open_core(files, code, info, err);
	if (code->kind == CODE_USER)
		*info = open_user(files, code, binary);
	else if (!kernel_files_open_named_module(&search, name_of(code), build_id_of(code), info,
						 err))
		return false;
	else if (!*info)
		*info = kernel_files_open_module(&search, name_of(code), build_id_of(code));

	/* Probe pages, the vDSO and anonymous memory have no file that anyone could supply. */
	bool is_file = code->kind == CODE_USER ? *name_of(code) == '/' : *build_id_of(code);

	if (!*info && is_file)
		note_missed(files, code, binary);
	return true;
}

static int open_binary(const struct mapped_code *code)
{
	if (code->kind != CODE_USER)
		return -1;

	int fd = binary_of(code) ? binary_open_file(binary_of(code)) : -1;

	return fd >= 0 ? fd : user_files_open_path(name_of(code), build_id_of(code));
}

/* The key has the inode too: anyone can copy a build ID, to give another file false lines. */
static void make_key(const struct mapped_code *code, int binary, char key[KEY_SIZE])
{
	struct stat file = {0};

	if (binary >= 0)
		fstat(binary, &file);
	snprintf(key, KEY_SIZE, "%d %s %ju %ju %" PRIu64, code->kind, build_id_of(code),
		 (uintmax_t)file.st_dev, (uintmax_t)file.st_ino, timespec_ns(file.st_ctim));
}

bool debug_files_get(struct debug_files *files, const struct mapped_code *code,
		     struct debug_info **info, struct error *err)
{
	AUTO_CLOSE int binary = open_binary(code);
	char key[KEY_SIZE];

	make_key(code, binary, key);
	if (debug_cache_find(&files->cache, key, info))
		return true;
	return open_anew(files, code, binary, info, err) &&
	       (debug_cache_add(&files->cache, key, *info) || error_no_memory(err));
}

static void warn_of_missed(const struct warnings *warnings, struct name_list *missed,
			   const char *finding, const char *advice)
{
	if (missed->count)
		warnings_add(warnings, "%s %s, whose frames have no lines; %s", finding,
			     name_list_finish(missed), advice);
	*missed = (struct name_list){0};
}

void debug_files_end_profile(struct debug_files *files)
{
	warn_of_missed(files->warnings, &files->without_dwarf, "found no usable DWARF for",
		       "build with -g, install debug packages, or use --debuginfod");
	warn_of_missed(files->warnings, &files->replaced,
		       "found another build ID than was recorded for",
		       "put the recorded build back, use --debuginfod, or record with --lines");
	debug_cache_end_round(&files->cache);
}
