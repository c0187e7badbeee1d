#include "collect/btf_excerpt.h"

#include "util/basics.h"
#include "util/scope.h"
#include "util/vec.h"

/* The kernel's own limit. */
#define DEEPEST_NESTING 32
#define FAILED (-1)

DEFINE_AUTO(struct btf *, btf__free)

struct source_type {
	uint32_t offset;
	int copy_id; /* 0 until it is copied */
};

struct excerpt {
	const char *types, *strings;
	size_t types_size, strings_size;
	VEC(struct source_type) by_id;
	struct btf *copy;
	int index_type; /* of arrays */
};

/* Of what follows a type's header; or FAILED. */
static long trailer_size(const struct btf_type *type)
{
	static const struct {
		uint8_t once, for_each_item;
	} sizes[BTF_KIND_ENUM64 + 1] = {
		[BTF_KIND_INT] = {sizeof(__u32)},
		[BTF_KIND_ARRAY] = {sizeof(struct btf_array)},
		[BTF_KIND_VAR] = {sizeof(struct btf_var)},
		[BTF_KIND_DECL_TAG] = {sizeof(struct btf_decl_tag)},
		[BTF_KIND_STRUCT] = {0, sizeof(struct btf_member)},
		[BTF_KIND_UNION] = {0, sizeof(struct btf_member)},
		[BTF_KIND_ENUM] = {0, sizeof(struct btf_enum)},
		[BTF_KIND_ENUM64] = {0, sizeof(struct btf_enum64)},
		[BTF_KIND_FUNC_PROTO] = {0, sizeof(struct btf_param)},
		[BTF_KIND_DATASEC] = {0, sizeof(struct btf_var_secinfo)},
	};
	uint16_t kind = btf_kind(type);

	if (kind >= ARRAY_SIZE(sizes))
		return FAILED;
	return sizes[kind].once + (long)sizes[kind].for_each_item * btf_vlen(type);
}

static bool find_sections(struct excerpt *excerpt, const char *raw, size_t size)
{
	const struct btf_header *header = (const void *)raw;

	if (size < sizeof(*header) || header->magic != BTF_MAGIC || !header->str_len ||
	    (uint64_t)header->hdr_len + header->type_off + header->type_len > size ||
	    (uint64_t)header->hdr_len + header->str_off + header->str_len > size)
		return false;
	excerpt->types = raw + header->hdr_len + header->type_off;
	excerpt->types_size = header->type_len;
	excerpt->strings = raw + header->hdr_len + header->str_off;
	excerpt->strings_size = header->str_len;
	return excerpt->strings[header->str_len - 1] == '\0';
}

static bool number_types(struct excerpt *excerpt)
{
	size_t offset = 0;

	/* ID 0 is void. */
	if (!VEC_PUSH(&excerpt->by_id, (struct source_type){0}))
		return false;
	while (offset + sizeof(struct btf_type) <= excerpt->types_size) {
		long trailer = trailer_size((const void *)(excerpt->types + offset));

		if (trailer == FAILED || !VEC_PUSH(&excerpt->by_id, (struct source_type){offset}))
			return false;
		offset += sizeof(struct btf_type) + trailer;
	}
	return offset == excerpt->types_size;
}

static const struct btf_type *type_of(const struct excerpt *excerpt, size_t id)
{
	return (const void *)(excerpt->types + excerpt->by_id.items[id].offset);
}

static const char *string_at(const struct excerpt *excerpt, uint32_t offset)
{
	return offset < excerpt->strings_size ? excerpt->strings + offset : "";
}

static int copy_type(struct excerpt *excerpt, size_t id, int depth);

/* A struct's fields have to follow it at once, so their types go first. */
static int copy_composite(struct excerpt *excerpt, const struct btf_type *type, int depth)
{
	const struct btf_member *members = btf_members(type);

	for (int i = 0; i < btf_vlen(type); i++)
		if (copy_type(excerpt, members[i].type, depth) < 0)
			return FAILED;

	int id = (btf_is_union(type) ? btf__add_union : btf__add_struct)(
		excerpt->copy, string_at(excerpt, type->name_off), type->size);

	for (int i = 0; id > 0 && i < btf_vlen(type); i++)
		if (btf__add_field(excerpt->copy, string_at(excerpt, members[i].name_off),
				   excerpt->by_id.items[members[i].type].copy_id,
				   btf_member_bit_offset(type, i),
				   btf_member_bitfield_size(type, i)))
			return FAILED;
	return id;
}

static int copy_array(struct excerpt *excerpt, const struct btf_array *array, int depth)
{
	int element = copy_type(excerpt, array->type, depth);

	return element < 0
		       ? FAILED
		       : btf__add_array(excerpt->copy, excerpt->index_type, element, array->nelems);
}

static int copy_by_kind(struct excerpt *excerpt, const struct btf_type *type, int depth)
{
	const char *name = string_at(excerpt, type->name_off);

	if (btf_is_mod(type) || btf_is_typedef(type))
		return copy_type(excerpt, type->type, depth);
	if (btf_is_composite(type))
		return copy_composite(excerpt, type, depth);
	if (btf_is_array(type))
		return copy_array(excerpt, btf_array(type), depth);
	if (btf_is_ptr(type))
		return btf__add_ptr(excerpt->copy, 0);
	if (btf_is_int(type))
		return btf__add_int(excerpt->copy, name, type->size, btf_int_encoding(type));
	if (btf_is_any_enum(type))
		return btf__add_enum(excerpt->copy, name, type->size);
	return FAILED;
}

/* The ID of the copy; or a negative number. */
static int copy_type(struct excerpt *excerpt, size_t id, int depth)
{
	if (!id || id >= excerpt->by_id.count || depth > DEEPEST_NESTING)
		return FAILED;

	int *copy_id = &excerpt->by_id.items[id].copy_id;

	if (!*copy_id)
		*copy_id = copy_by_kind(excerpt, type_of(excerpt, id), depth + 1);
	return *copy_id;
}

static bool is_among(const char *name, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (name[0] == names[i][0] && equals(name, names[i]))
			return true;
	return false;
}

struct btf *btf_excerpt(const void *raw, size_t size, const char *const *names, size_t name_count)
{
	AUTO(btf__free) struct btf *copy = btf__new_empty();
	struct excerpt excerpt = {.copy = copy};
	bool is_whole = copy && find_sections(&excerpt, raw, size) && number_types(&excerpt) &&
			(excerpt.index_type = btf__add_int(copy, "index", sizeof(int), 0)) > 0;

	for (size_t id = 1; is_whole && id < excerpt.by_id.count; id++) {
		const struct btf_type *type = type_of(&excerpt, id);

		if (btf_is_struct(type) &&
		    is_among(string_at(&excerpt, type->name_off), names, name_count))
			is_whole = copy_type(&excerpt, id, 0) > 0;
	}
	VEC_FREE(&excerpt.by_id);
	return is_whole ? TAKE(copy) : NULL;
}
