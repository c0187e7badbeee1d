#include "resolve/symbol_names.h"

#include "util/basics.h"

/* arm64 links the hypervisor and the early boot code with a prefix on every symbol. */
static const char *without_arm64_prefix(const char *name)
{
	if (starts_with(name, "__kvm_nvhe_"))
		return name + strlen("__kvm_nvhe_");
	return starts_with(name, "__pi_") ? name + strlen("__pi_") : name;
}

/* Mapping symbols ($x, $d, $xrv64i2p1), local labels, and type hashes for indirect calls. */
static bool is_assembler_note(const char *name)
{
	return name[0] == '$' || starts_with(name, ".L") || starts_with(name, "L0\001") ||
	       starts_with(name, "__kcfi_typeid_");
}

static bool is_padding(const char *name)
{
	return starts_with(name, "__pfx_") || starts_with(name, "__cfi_");
}

static bool is_text_marker(const char *name)
{
	static const char *const markers[] = {
		"_text",      "_stext", "_etext",	"_sinittext",
		"_einittext", "_edata", "__init_begin", "__init_end",
	};

	for (size_t i = 0; name[0] == '_' && i < ARRAY_SIZE(markers); i++)
		if (equals(name, markers[i]))
			return true;
	return starts_with(name, "__") &&
	       (ends_with(name, "_text_start") || ends_with(name, "_text_end"));
}

/* Only a hint: __stop_tty and __uart_start are functions. */
bool symbol_may_be_marker(const char *name)
{
	return name[0] == '_' &&
	       (is_text_marker(name) || starts_with(name, "__start_") ||
		starts_with(name, "__stop_") || starts_with(name, "__end_") ||
		ends_with(name, "_start") || ends_with(name, "_end") || ends_with(name, "_begin"));
}

enum symbol_role symbol_role_of(const char *name, enum symbol_role role)
{
	const char *bare = without_arm64_prefix(name);

	if (is_assembler_note(bare))
		return SYMBOL_IGNORED;
	if (!symbol_names_code(role))
		return role;
	if (is_padding(bare) || is_text_marker(name))
		return SYMBOL_BOUNDARY;
	/* Every module has the last two, as aliases of functions with better names. */
	if (symbol_may_be_marker(bare) || equals(name, "init_module") ||
	    equals(name, "cleanup_module"))
		return SYMBOL_STAND_IN;
	return role;
}

int symbol_compare_aliases(const char *a, const char *b)
{
	size_t a_underscores = strspn(a, "_"), b_underscores = strspn(b, "_");

	return a_underscores != b_underscores ? COMPARE(a_underscores, b_underscores)
					      : strcmp(a, b);
}
