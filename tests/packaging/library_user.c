/* Usage: library_user KALLSYMS ADDRESS. Sees only the installed header and library. */
#include <inttypes.h>
#include <kprobe-resolve.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		return EXIT_FAILURE;

	char error[KPR_ERROR_SIZE];
	struct kpr_options options = {.size = sizeof(options), .kallsyms = argv[1]};
	struct kpr_resolver *resolver = kpr_open(&options, error, sizeof(error));
	struct kpr_symbol symbol;

	if (!resolver) {
		fprintf(stderr, "%s\n", error);
		return EXIT_FAILURE;
	}
	if (kpr_lookup(resolver, strtoull(argv[2], NULL, 0), 0, &symbol))
		printf("%s+0x%" PRIx64 " [%s]\n", symbol.name, symbol.offset, symbol.owner);
	kpr_close(resolver);
	return EXIT_SUCCESS;
}
