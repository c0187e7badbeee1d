#include "events/calls/prototypes.h"

#include "arch/arch.h"
#include "collect/bpf_loading.h"
#include "events/calls/call_format.h"
#include "util/basics.h"

#include <bpf/btf.h>

/* A larger struct is returned through a hidden first argument. */
#define LARGEST_RESULT_IN_REGISTERS 16

/* The core's types, or one module's. */
struct type_source {
	const char *module; /* as the targets have it */
	struct btf *btf; /* or NULL */
	struct intern names; /* of its functions */
	VEC(uint32_t) prototype_ids; /* by name */
};

/* Among the targets, equal strings have one address. */
struct function_name {
	const char *name, *module;
};

struct prototypes {
	struct intern namesakes; /* of struct function_name */
	VEC(struct type_source) sources; /* the core first */
};

/* libbpf's own search reads every type for each name. */
static bool index_functions(struct type_source *source)
{
	const struct btf *base = source->btf ? btf__base_btf(source->btf) : NULL;

	for (uint32_t id = base ? btf__type_cnt(base) : 1;
	     source->btf && id < btf__type_cnt(source->btf); id++) {
		const struct btf_type *type = btf__type_by_id(source->btf, id);

		if (!btf_is_func(type))
			continue;

		const char *name = btf__name_by_offset(source->btf, type->name_off);
		uint32_t number = intern_add(&source->names, name, strlen(name));

		if (number == INTERN_NONE || (number == source->prototype_ids.count &&
					      !VEC_PUSH(&source->prototype_ids, type->type)))
			return false;
	}
	return true;
}

/* NULL if memory runs out. */
static const struct type_source *source_of(struct prototypes *prototypes, const char *module)
{
	VEC_FOR_EACH(source, &prototypes->sources)
		if (source->module == module)
			return source;
	if (!VEC_PUSH(&prototypes->sources, (struct type_source){module}))
		return NULL;

	struct type_source *added = &prototypes->sources.items[prototypes->sources.count - 1];
	struct btf *core = prototypes->sources.items[0].btf;

	bpf_loading_silence();
	if (!module && kernel_has_btf())
		added->btf = btf__load_vmlinux_btf();
	else if (core)
		added->btf = btf__load_module_btf(module, core);
	return index_functions(added) ? added : NULL;
}

static bool find_namesakes(const struct kprobe_targets *targets, struct intern *namesakes)
{
	AUTO_CLEAR(intern_clear) struct intern seen = {0};

	VEC_FOR_EACH(target, &targets->functions) {
		struct function_name key = {target->name, target->module};
		bool is_new = intern_find(&seen, &key, sizeof(key)) == INTERN_NONE;

		if (intern_add(is_new ? &seen : namesakes, &key, sizeof(key)) == INTERN_NONE)
			return false;
	}
	return true;
}

struct prototypes *prototypes_open(const struct kprobe_targets *targets, struct error *err)
{
	AUTO(prototypes_free)
	struct prototypes *prototypes = allocate_zeroed(sizeof(*prototypes), err);

	if (!prototypes)
		return NULL;
	if (find_namesakes(targets, &prototypes->namesakes) && source_of(prototypes, NULL))
		return TAKE(prototypes);
	error_no_memory(err);
	return NULL;
}

void prototypes_free(struct prototypes *prototypes)
{
	if (!prototypes)
		return;
	VEC_FOR_EACH(source, &prototypes->sources) {
		btf__free(source->btf);
		intern_clear(&source->names);
		VEC_FREE(&source->prototype_ids);
	}
	VEC_FREE(&prototypes->sources);
	intern_clear(&prototypes->namesakes);
	free(prototypes);
}

static bool is_clone(const char *name)
{
	return strstr(name, ".isra.") || strstr(name, ".constprop.") || strstr(name, ".part.");
}

/* BTF does not say which of two namesakes it describes. */
static const struct btf_type *prototype_of(const struct prototypes *prototypes,
					   const struct type_source *source,
					   const struct kprobe_target *target)
{
	uint32_t number = intern_find(&source->names, target->name, strcspn(target->name, "."));
	struct function_name key = {target->name, target->module};

	if (number == INTERN_NONE ||
	    intern_find(&prototypes->namesakes, &key, sizeof(key)) != INTERN_NONE)
		return NULL;
	return btf__type_by_id(source->btf, source->prototype_ids.items[number]);
}

static const struct btf_type *bare_type(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	while (btf_is_mod(type) || btf_is_typedef(type))
		type = btf__type_by_id(btf, type->type);
	return type;
}

static bool is_plain_char(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = bare_type(btf, id);

	return btf_is_int(type) && equals(btf__name_by_offset(btf, type->name_off), "char");
}

static bool add_enumerators(const struct btf *btf, const struct btf_type *type,
			    struct event_field *field)
{
	bool has_negative = btf_kflag(type);

	for (uint16_t i = 0; i < btf_vlen(type); i++) {
		bool is_wide = btf_is_enum64(type);
		uint32_t name = is_wide ? btf_enum64(type)[i].name_off : btf_enum(type)[i].name_off;
		uint64_t value = is_wide	? btf_enum64_value(&btf_enum64(type)[i])
				 : has_negative ? (uint64_t)(int64_t)btf_enum(type)[i].val
						: (uint32_t)btf_enum(type)[i].val;

		if (!VEC_PUSH(&field->constants,
			      (struct field_constant){btf__name_by_offset(btf, name), value,
						      UINT64_MAX}))
			return false;
	}
	return true;
}

/* The caller frees the field's constants. False if memory runs out. */
static bool describe(const struct btf *btf, uint32_t id, size_t offset, struct event_field *field)
{
	const struct btf_type *type = bare_type(btf, id);
	bool is_result = offset == RET_OFFSET;

	field->type = btf__name_by_offset(btf, btf__type_by_id(btf, id)->name_off);
	if (btf_is_ptr(type)) {
		field->type = "pointer";
		/* Signed for a result, so that `ret < 0` can ask for ERR_PTR. */
		field->place = field_in_word(offset, sizeof(void *), is_result);
		field->meaning = is_result ? MEANS_ADDRESS_OR_ERRNO : MEANS_ADDRESS;
		if (!is_result && is_plain_char(btf, type->type))
			field->place.source = FIELD_KERNEL_POINTER;
		return true;
	}
	if (btf_is_void(type) || !type->size || type->size > sizeof(uint64_t) ||
	    type->size & (type->size - 1)) {
		field->refusal = btf_is_void(type) ? "the function returns nothing"
						   : "it is not passed in one register";
		return true;
	}

	bool is_signed = btf_is_int(type) ? btf_int_encoding(type) & BTF_INT_SIGNED
					  : btf_is_any_enum(type) && btf_kflag(type);

	field->place = field_in_word(offset, type->size, is_signed);
	field->meaning = is_result && is_signed ? MEANS_ERRNO : MEANS_NUMBER;
	return !btf_is_any_enum(type) || add_enumerators(btf, type, field);
}

static bool add_parameters(struct event_format *format, const struct btf *btf,
			   const struct btf_type *prototype, struct error *err)
{
	const struct btf_type *result = bare_type(btf, prototype->type);
	const struct btf_param *parameters = btf_params(prototype);
	bool has_moved = btf_is_composite(result) && result->size > LARGEST_RESULT_IN_REGISTERS;
	size_t in_registers = MIN(arch_native()->arguments.count, CALL_ARGUMENTS);

	/* The last is void if more may follow. */
	for (size_t i = 0; i < btf_vlen(prototype) && parameters[i].type; i++) {
		struct event_field field = {btf__name_by_offset(btf, parameters[i].name_off)};
		bool is_described = describe(btf, parameters[i].type, ARGUMENT_OFFSET(i), &field);

		if (i >= in_registers)
			field.refusal = "only a function's first few arguments can be read";
		else if (has_moved)
			field.refusal = "a struct that is passed by value has moved it";
		has_moved = has_moved || field.refusal;

		bool is_added = is_described ? call_format_add_argument(format, i, field, err)
					     : error_no_memory(err);

		VEC_FREE(&field.constants);
		if (!is_added)
			return false;
	}
	return true;
}

struct event_format *prototypes_format(struct prototypes *prototypes, const char *event,
				       const struct kprobe_target *target,
				       const struct event_field *ret, struct error *err)
{
	const struct type_source *source = source_of(prototypes, target->module);
	const struct btf_type *prototype = source ? prototype_of(prototypes, source, target) : NULL;
	struct event_field result = {0};

	if (!prototype)
		result = call_word(NULL, RET_OFFSET, false);
	if (!source ||
	    (prototype && !describe(source->btf, prototype->type, RET_OFFSET, &result))) {
		VEC_FREE(&result.constants);
		error_no_memory(err);
		return NULL;
	}

	AUTO(event_format_free)
	struct event_format *format =
		call_format_new(event, ret && !result.refusal ? *ret : result, false, err);

	VEC_FREE(&result.constants);
	if (!format || !(prototype ? add_parameters(format, source->btf, prototype, err)
				   : call_format_add_words(format, err)))
		return NULL;
	return !is_clone(target->name) || call_format_refuse_clone(format, target->name, err)
		       ? TAKE(format)
		       : NULL;
}
