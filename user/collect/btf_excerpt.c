#include "collect/btf_excerpt.h"

#include "resolve/kernel/btf_types.h"
#include "util/basics.h"

/* The kernel's own limit. */
#define DEEPEST_NESTING 32
#define FAILED (-1)

DEFINE_AUTO(struct btf *, btf__free)

struct excerpt {
	const struct btf_types *source;
	int *copy_ids; /* by the source's ID; 0 until a type is copied */
	struct btf *copy;
	int index_type; /* of arrays */
};

static int copy_type(struct excerpt *excerpt, size_t id, int depth);

/* A struct's fields have to follow it at once, so their types go first. */
static int copy_composite(struct excerpt *excerpt, const struct btf_type *type, int depth)
{
	const struct btf_member *members = btf_members(type);

	for (int i = 0; i < btf_vlen(type); i++)
		if (copy_type(excerpt, members[i].type, depth) < 0)
			return FAILED;

	int id = (btf_is_union(type) ? btf__add_union : btf__add_struct)(
		excerpt->copy, btf_types_string(excerpt->source, type->name_off), type->size);

	for (int i = 0; id > 0 && i < btf_vlen(type); i++)
		if (btf__add_field(
			    excerpt->copy, btf_types_string(excerpt->source, members[i].name_off),
			    excerpt->copy_ids[members[i].type], btf_member_bit_offset(type, i),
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
	const char *name = btf_types_string(excerpt->source, type->name_off);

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
	const struct btf_type *type = btf_types_find(excerpt->source, id);

	if (!type || depth > DEEPEST_NESTING)
		return FAILED;

	int *copy_id = &excerpt->copy_ids[id];

	if (!*copy_id)
		*copy_id = copy_by_kind(excerpt, type, depth + 1);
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
	AUTO(btf_types_free) struct btf_types *source = btf_types_index(raw, size);
	AUTO_FREE int *copy_ids = source ? calloc(source->offsets.count + 1, sizeof(int)) : NULL;
	struct excerpt excerpt = {source, copy_ids, copy};

	if (!copy || !copy_ids || !source->is_whole ||
	    (excerpt.index_type = btf__add_int(copy, "index", sizeof(int), 0)) <= 0)
		return NULL;
	for (size_t id = 1; id <= source->offsets.count; id++)
		if (btf_is_struct(btf_types_find(source, id)) &&
		    is_among(btf_types_name(source, id), names, name_count) &&
		    copy_type(&excerpt, id, 0) <= 0)
			return NULL;
	return TAKE(copy);
}
