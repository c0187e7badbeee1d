#include "resolve/kernel/symbol_names.h"

#include "util/basics.h"

/*
 * Every name meets a dozen of these tests, and fails nearly all at the first byte or two. Calls
 * into the C library for them took a third of the time to load kallsyms.
 */
static inline bool has_prefix(const char *name, const char *prefix)
{
#pragma GCC unroll 16
	for (size_t i = 0; i < strlen(prefix); i++)
		if (name[i] != prefix[i])
			return false;
	return true;
}

static inline bool is_exactly(const char *name, const char *wanted)
{
	return has_prefix(name, wanted) && !name[strlen(wanted)];
}

static inline bool has_suffix(const char *name, size_t length, const char *suffix)
{
	return length >= strlen(suffix) && has_prefix(name + length - strlen(suffix), suffix);
}

/* Early boot code, and arm64's hypervisor, are linked with a prefix on every symbol. */
static const char *without_link_prefix(const char *name)
{
	if (has_prefix(name, "__kvm_nvhe_"))
		return name + strlen("__kvm_nvhe_");
	return has_prefix(name, "__pi_") ? name + strlen("__pi_") : name;
}

/* Mapping symbols ($x, $d, $xrv64i2p1), local labels, and type hashes for indirect calls. */
static bool is_assembler_note(const char *name)
{
	return name[0] == '$' || has_prefix(name, ".L") || has_prefix(name, "L0\001") ||
	       has_prefix(name, "__kcfi_typeid_");
}

static bool is_padding(const char *name)
{
	return has_prefix(name, "__pfx_") || has_prefix(name, "__cfi_");
}

static bool is_text_marker(const char *name)
{
	if (!has_prefix(name, "__"))
		return is_exactly(name, "_text") || is_exactly(name, "_stext") ||
		       is_exactly(name, "_etext") || is_exactly(name, "_sinittext") ||
		       is_exactly(name, "_einittext") || is_exactly(name, "_edata");

	size_t length = strlen(name);

	return is_exactly(name, "__init_begin") || is_exactly(name, "__init_end") ||
	       has_suffix(name, length, "_text_start") || has_suffix(name, length, "_text_end");
}

/* Only a hint: __stop_tty and __uart_start are functions. */
bool symbol_may_be_marker(const char *name)
{
	if (name[0] != '_' || is_padding(name))
		return is_exactly(name, MODULE_LIST_SYMBOL);

	size_t length = strlen(name);

	return is_text_marker(name) || has_prefix(name, "__start_") ||
	       has_prefix(name, "__stop_") || has_prefix(name, "__end_") ||
	       has_suffix(name, length, "_start") || has_suffix(name, length, "_end") ||
	       has_suffix(name, length, "_begin");
}

enum symbol_role symbol_role_of(const char *name, enum symbol_role role)
{
	const char *bare = without_link_prefix(name);

	if (is_assembler_note(bare))
		return SYMBOL_IGNORED;
	if (!symbol_names_code(role))
		return role;
	if (is_padding(bare) || is_text_marker(name))
		return SYMBOL_BOUNDARY;
	/* Every module has the last two, as aliases of functions with better names. */
	if (symbol_may_be_marker(bare) || is_exactly(name, "init_module") ||
	    is_exactly(name, "cleanup_module"))
		return SYMBOL_STAND_IN;
	return role;
}

/* Assembly marks its regions so: the end of one (end_real_vectors) is the start of a function. */
static bool sounds_like_edge(const char *name)
{
	return starts_with(name, "start_") || starts_with(name, "end_") ||
	       ends_with(name, "_start") || ends_with(name, "_end");
}

int symbol_compare_aliases(const char *a, const char *b)
{
	if (sounds_like_edge(a) != sounds_like_edge(b))
		return COMPARE(sounds_like_edge(a), sounds_like_edge(b));

	bool a_is_prefixed = without_link_prefix(a) != a,
	     b_is_prefixed = without_link_prefix(b) != b;

	if (a_is_prefixed != b_is_prefixed)
		return COMPARE(a_is_prefixed, b_is_prefixed);

	size_t a_underscores = strspn(a, "_"), b_underscores = strspn(b, "_");

	return a_underscores != b_underscores ? COMPARE(a_underscores, b_underscores)
					      : strcmp(a, b);
}
