#include "resolve/kernel/btf_names.h"

#include "resolve/kernel/bpf_objects.h"
#include "util/scope.h"
#include "util/vec.h"

#include <linux/btf.h>

/* The kernel has verified `bytes`. */
struct btf_names {
	char *bytes;
	VEC(const char *) by_type; /* from type 1 */
};

DEFINE_AUTO(struct btf_names *, btf_names_free)

/* What follows a type's header; -1 for a kind that is newer than this code. */
static ssize_t trailing_bytes(const struct btf_type *type)
{
	static const struct {
		unsigned char fixed, per_item;
	} sizes[BTF_KIND_ENUM64 + 1] = {
		[BTF_KIND_INT] = {.fixed = sizeof(uint32_t)},
		[BTF_KIND_ARRAY] = {.fixed = sizeof(struct btf_array)},
		[BTF_KIND_STRUCT] = {.per_item = sizeof(struct btf_member)},
		[BTF_KIND_UNION] = {.per_item = sizeof(struct btf_member)},
		[BTF_KIND_ENUM] = {.per_item = sizeof(struct btf_enum)},
		[BTF_KIND_FUNC_PROTO] = {.per_item = sizeof(struct btf_param)},
		[BTF_KIND_VAR] = {.fixed = sizeof(struct btf_var)},
		[BTF_KIND_DATASEC] = {.per_item = sizeof(struct btf_var_secinfo)},
		[BTF_KIND_DECL_TAG] = {.fixed = sizeof(struct btf_decl_tag)},
		[BTF_KIND_ENUM64] = {.per_item = sizeof(struct btf_enum64)},
	};
	unsigned int kind = BTF_INFO_KIND(type->info);

	if (kind > BTF_KIND_ENUM64)
		return -1;
	return sizes[kind].fixed + (ssize_t)sizes[kind].per_item * BTF_INFO_VLEN(type->info);
}

static bool index_types(struct btf_names *names)
{
	const struct btf_header *header = (const void *)names->bytes;
	const char *types = names->bytes + header->hdr_len + header->type_off;
	const char *strings = names->bytes + header->hdr_len + header->str_off;

	for (size_t at = 0; at + sizeof(struct btf_type) <= header->type_len;) {
		const struct btf_type *type = (const void *)(types + at);
		ssize_t trailing = trailing_bytes(type);

		if (!VEC_PUSH(&names->by_type, strings + type->name_off))
			return false;
		if (trailing < 0)
			break;
		at += sizeof(*type) + (size_t)trailing;
	}
	return true;
}

struct btf_names *btf_names_read(uint32_t btf_id)
{
	AUTO_CLOSE int fd = bpf_open_by_id(BPF_BTF_GET_FD_BY_ID, btf_id);
	AUTO(btf_names_free) struct btf_names *names = calloc(1, sizeof(*names));
	struct bpf_btf_info info = {0};

	if (fd < 0 || !names || !bpf_object_info(fd, &info, sizeof(info)) ||
	    info.btf_size < sizeof(struct btf_header))
		return NULL;
	names->bytes = calloc(1, info.btf_size);
	info = (struct bpf_btf_info){.btf = (uintptr_t)names->bytes, .btf_size = info.btf_size};
	if (!names->bytes || !bpf_object_info(fd, &info, sizeof(info)) || !index_types(names))
		return NULL;
	return TAKE(names);
}

void btf_names_free(struct btf_names *names)
{
	if (!names)
		return;
	free(names->bytes);
	VEC_FREE(&names->by_type);
	free(names);
}

const char *btf_names_string(const struct btf_names *names, uint32_t offset)
{
	const struct btf_header *header = (const void *)names->bytes;

	return offset < header->str_len ? names->bytes + header->hdr_len + header->str_off + offset
					: "";
}

const char *btf_names_find(const struct btf_names *names, uint32_t type_id)
{
	return type_id && type_id <= names->by_type.count ? names->by_type.items[type_id - 1]
							  : NULL;
}
