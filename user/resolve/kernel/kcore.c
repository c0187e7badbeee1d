#include "resolve/kernel/kcore.h"

#include "resolve/elf/elf_file.h"

#define LARGEST_PAGE (256 * KIB)

static bool add_range(struct kcore *kcore, const GElf_Phdr *load)
{
	if (load->p_align >= SMALLEST_PAGE && load->p_align <= LARGEST_PAGE)
		kcore->page_size = load->p_align;
	return VEC_PUSH(
		&kcore->ranges,
		(struct kcore_range){load->p_vaddr, address_after(load->p_vaddr, load->p_memsz)});
}

static bool read_ranges(const struct elf_input *input, const char *path, struct kcore *kcore,
			struct error *err)
{
	if (input->header.e_type != ET_CORE)
		return error_set(err, "%s is not a core file; a copy of /proc/kcore is needed",
				 path);
	for (int i = 0; i < input->header.e_phnum; i++) {
		GElf_Phdr program;

		if (!gelf_getphdr(input->elf, i, &program))
			return error_set(err, "%s is truncated; its first %zu bytes are needed",
					 path, kcore->header_bytes);
		if (program.p_type == PT_LOAD && program.p_memsz && !add_range(kcore, &program))
			return error_no_memory(err);
	}
	return true;
}

bool kcore_read(const char *path, struct kcore *kcore, struct error *err)
{
	AUTO_CLEAR(elf_input_close) struct elf_input input;

	if (!elf_input_open(&input, path, "a copy of /proc/kcore", err))
		return false;
	kcore->header_bytes =
		input.header.e_phoff + (size_t)input.header.e_phnum * input.header.e_phentsize;
	if (read_ranges(&input, path, kcore, err))
		return true;
	kcore_clear(kcore);
	return false;
}

void kcore_clear(struct kcore *kcore)
{
	VEC_FREE(&kcore->ranges);
	*kcore = (struct kcore){0};
}

const struct kcore_range *kcore_range_at(const struct kcore *kcore, uint64_t address)
{
	const struct kcore_range *smallest = NULL;

	VEC_FOR_EACH(range, &kcore->ranges)
		if (range->start <= address && address < range->end &&
		    (!smallest || range->end - range->start < smallest->end - smallest->start))
			smallest = range;
	return smallest;
}

bool kcore_add_segments(const struct kcore *kcore, struct anchor anchor, code_segments *segments,
			struct error *err)
{
	const struct kcore_range *image =
		anchor.name ? kcore_range_at(kcore, anchor.address) : NULL;

	VEC_FOR_EACH(range, &kcore->ranges)
		if ((range == image || !anchor.name) &&
		    !code_segments_add(segments, SEGMENT_MEMORY, image ? OWNER_KERNEL : OWNER_NONE,
				       (struct bound){range->start, "kcore"},
				       (struct bound){range->end, "kcore"}, NULL, err))
			return false;
	return true;
}
