#include "collect/btf_excerpt.h"
#include "unit.h"
#include "util/basics.h"
#include "util/scope.h"

DEFINE_AUTO(struct btf *, btf__free)

static const char *const wanted[] = {"outer", "absent"};

/* struct outer { struct other *link; const word_t words[3]; union { int bits : 3; }; } */
static struct btf *make_kernel_types(void)
{
	struct btf *btf = btf__new_empty();
	int number = btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
	int word = btf__add_const(btf, btf__add_typedef(btf, "word_t", number));
	int words = btf__add_array(btf, number, word, 3);
	int link = btf__add_ptr(btf, btf__add_struct(btf, "other", 0));
	int anonymous = btf__add_union(btf, NULL, 4);

	btf__add_field(btf, "bits", number, 0, 3);
	btf__add_func(btf, "function", BTF_FUNC_GLOBAL, btf__add_func_proto(btf, number));
	btf__add_struct(btf, "outer", 24);
	btf__add_field(btf, "link", link, 0, 0);
	btf__add_field(btf, "words", words, 64, 0);
	btf__add_field(btf, NULL, anonymous, 160, 0);
	return btf;
}

TEST(keeps_the_layout_of_what_is_named_and_nothing_else)
{
	AUTO(btf__free) struct btf *whole = make_kernel_types();
	__u32 size;
	const void *raw = btf__raw_data(whole, &size);
	AUTO(btf__free) struct btf *part = btf_excerpt(raw, size, wanted, ARRAY_SIZE(wanted));

	assert_non_null(part);
	assert_true(btf__find_by_name(part, "other") < 0);

	const struct btf_type *outer = btf__type_by_id(part, btf__find_by_name(part, "outer"));
	const struct btf_member *members = btf_members(outer);

	assert_int_equal(outer->size, 24);
	assert_int_equal(btf_vlen(outer), 3);
	assert_true(btf_is_ptr(btf__type_by_id(part, members[0].type)));
	assert_string_equal(btf__name_by_offset(part, members[1].name_off), "words");
	assert_int_equal(btf_member_bit_offset(outer, 1), 64);
	assert_int_equal(btf__resolve_size(part, members[1].type), 12);
	assert_int_equal(btf_member_bitfield_size(btf__type_by_id(part, members[2].type), 0), 3);
}

TEST(gives_up_on_what_it_does_not_know)
{
	AUTO(btf__free) struct btf *whole = make_kernel_types();
	__u32 size;
	const void *raw = btf__raw_data(whole, &size);
	AUTO_FREE struct btf_header *changed = memcpy(malloc(size), raw, size);

	for (size_t cut = 0; cut < size; cut++)
		assert_null(btf_excerpt(raw, cut, wanted, ARRAY_SIZE(wanted)));
	((struct btf_type *)(changed + 1))->info = (BTF_KIND_ENUM64 + 1) << 24;
	assert_null(btf_excerpt(changed, size, wanted, ARRAY_SIZE(wanted)));
}

RUN_TESTS(cmocka_unit_test(keeps_the_layout_of_what_is_named_and_nothing_else),
	  cmocka_unit_test(gives_up_on_what_it_does_not_know))
