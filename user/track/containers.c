#include "track/containers.h"

#include "util/basics.h"
#include "util/scope.h"

#include <dirent.h>

#define LOG_FOLDER "/var/log/containers"
#define LOG_ENDING ".log"
#define SHORT_ID_DIGITS 12

DEFINE_AUTO(DIR *, closedir)

static bool is_id(const char *text)
{
	return strspn(text, "0123456789abcdef") == CONTAINER_ID_DIGITS;
}

void container_names_clear(struct container_names *names)
{
	intern_clear(&names->ids);
	intern_clear(&names->names);
	VEC_FREE(&names->name_of_id);
}

void container_names_add(struct container_names *names, const char *file)
{
	const char *namespace = strchr(file, '_'), *id = strrchr(file, '-');
	const char *own = namespace ? strchr(namespace + 1, '_') : NULL;
	char name[CONTAINER_NAME_SIZE];

	if (!own || !id || id <= own || !is_id(id + 1) ||
	    !equals(id + 1 + CONTAINER_ID_DIGITS, LOG_ENDING) ||
	    intern_find(&names->ids, id + 1, CONTAINER_ID_DIGITS) != INTERN_NONE)
		return;
	snprintf(name, sizeof(name), "%.*s/%.*s/%.*s", (int)(own - namespace - 1), namespace + 1,
		 (int)(namespace - file), file, (int)(id - own - 1), own + 1);

	uint32_t known = intern_add(&names->names, name, strlen(name));

	if (known != INTERN_NONE && VEC_PUSH(&names->name_of_id, known) &&
	    intern_add(&names->ids, id + 1, CONTAINER_ID_DIGITS) == INTERN_NONE)
		names->name_of_id.count--;
}

void container_names_read(struct container_names *names)
{
	AUTO(closedir) DIR *folder = opendir(LOG_FOLDER);

	names->is_fresh = true;
	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		container_names_add(names, entry->d_name);
}

/* In one name of a path. conmon, which CRI-O and Podman run beside a container, is not in it. */
static const char *id_in(const char *name)
{
	static const char *const prefixes[] = {"",	  "cri-containerd-", "crio-",	"docker-",
					       "libpod-", "libpod-payload-", "nerdctl-"};
	size_t length = strcspn(name, "/");
	/* Under cgroupfs, systemd's SLICE:RUNTIME:ID stays as it is. */
	const char *colon = memrchr(name, ':', length), *start = colon ? colon + 1 : name;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!starts_with(start, prefixes[i]) || !is_id(start + strlen(prefixes[i])))
			continue;

		const char *id = start + strlen(prefixes[i]), *end = id + CONTAINER_ID_DIGITS;

		if (end + (starts_with(end, ".scope") ? strlen(".scope") : 0) == name + length)
			return id;
	}
	return NULL;
}

/* A container can have cgroups below its own, and other containers among them. */
static const char *innermost_id(const char *path)
{
	const char *innermost = NULL;

	for (; *path; path += strcspn(path, "/")) {
		path += strspn(path, "/");
		innermost = id_in(path) ? id_in(path) : innermost;
	}
	return innermost;
}

bool container_name(struct container_names *names, const char *cgroup,
		    char name[CONTAINER_NAME_SIZE])
{
	const char *id = innermost_id(cgroup);

	if (!id)
		return false;
	if (intern_find(&names->ids, id, CONTAINER_ID_DIGITS) == INTERN_NONE && !names->is_fresh)
		container_names_read(names);

	uint32_t index = intern_find(&names->ids, id, CONTAINER_ID_DIGITS);

	if (index == INTERN_NONE)
		snprintf(name, CONTAINER_NAME_SIZE, "%.*s", SHORT_ID_DIGITS, id);
	else
		snprintf(name, CONTAINER_NAME_SIZE, "%s",
			 (const char *)intern_key(&names->names, names->name_of_id.items[index]));
	return true;
}
