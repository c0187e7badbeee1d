#include "resolve/kernel/btf_types.h"

#include "resolve/kernel/bpf_objects.h"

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

static bool find_sections(struct btf_types *btf, const char *raw, size_t size)
{
	const struct btf_header *header = (const void *)raw;

	if (size < sizeof(*header) || header->magic != BTF_MAGIC || !header->str_len ||
	    (uint64_t)header->hdr_len + header->type_off + header->type_len > size ||
	    (uint64_t)header->hdr_len + header->str_off + header->str_len > size)
		return false;
	btf->types = raw + header->hdr_len + header->type_off;
	btf->strings = raw + header->hdr_len + header->str_off;
	btf->strings_size = header->str_len;
	return btf->strings[header->str_len - 1] == '\0';
}

struct btf_types *btf_types_index(const void *raw, size_t size)
{
	AUTO(btf_types_free) struct btf_types *btf = calloc(1, sizeof(*btf));

	if (!btf || !find_sections(btf, raw, size))
		return NULL;

	size_t at = 0, end = ((const struct btf_header *)raw)->type_len;

	while (at + sizeof(struct btf_type) <= end) {
		ssize_t trailing = trailing_bytes((const void *)(btf->types + at));

		if (!VEC_PUSH(&btf->offsets, at))
			return NULL;
		if (trailing < 0)
			break;
		at += sizeof(struct btf_type) + (size_t)trailing;
	}
	btf->is_whole = at == end;
	return TAKE(btf);
}

struct btf_types *btf_types_load(uint32_t btf_id)
{
	AUTO_CLOSE int fd = bpf_open_by_id(BPF_BTF_GET_FD_BY_ID, btf_id);
	struct bpf_btf_info info = {0};

	if (fd < 0 || !bpf_object_info(fd, &info, sizeof(info)) || !info.btf_size)
		return NULL;

	size_t size = info.btf_size;
	AUTO_FREE char *raw = calloc(1, size);

	info = (struct bpf_btf_info){.btf = (uintptr_t)raw, .btf_size = size};

	struct btf_types *btf =
		raw && bpf_object_info(fd, &info, sizeof(info)) ? btf_types_index(raw, size) : NULL;

	if (btf)
		btf->owned = TAKE(raw);
	return btf;
}

void btf_types_free(struct btf_types *btf)
{
	if (!btf)
		return;
	free(btf->owned);
	VEC_FREE(&btf->offsets);
	free(btf);
}

const struct btf_type *btf_types_find(const struct btf_types *btf, size_t id)
{
	return id && id <= btf->offsets.count
		       ? (const void *)(btf->types + btf->offsets.items[id - 1])
		       : NULL;
}

const char *btf_types_name(const struct btf_types *btf, uint32_t id)
{
	const struct btf_type *type = btf_types_find(btf, id);

	return type ? btf_types_string(btf, type->name_off) : NULL;
}

const char *btf_types_string(const struct btf_types *btf, uint32_t offset)
{
	return offset < btf->strings_size ? btf->strings + offset : "";
}
