#include "resolve/unwind/cfi_image.h"

#include "resolve/elf/elf_file.h"
#include "resolve/unwind/debug_frame.h"

#include <dwarf.h>
#include <endian.h>

#define NATIVE_DATA (BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB)

#define ROW_SIZE offsetof(struct cfi_index_row, length)

/* Where .eh_frame is in the program. */
struct extent {
	uint64_t offset, address, size;
};

/* The image is this, then .eh_frame, then an index header and its rows. */
struct image_header {
	Elf64_Ehdr file;
	Elf64_Phdr index;
};

struct index_header {
	uint8_t version, frames_encoding, count_encoding, row_encoding;
	uint64_t frames, count;
} __attribute__((packed));

/* How every linker starts .eh_frame_hdr. */
struct linker_index_header {
	uint8_t version, frames_encoding, count_encoding, row_encoding;
	int32_t frames;
};

static bool find_by_section(Elf *elf, struct extent *frames)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_file_section(elf, ".eh_frame"), &header) ||
	    header.sh_type == SHT_NOBITS)
		return false;
	*frames = (struct extent){header.sh_offset, header.sh_addr, header.sh_size};
	return true;
}

static bool read_frames_address(Elf *elf, int fd, uint64_t *address)
{
	struct linker_index_header index;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_GNU_EH_FRAME)
			continue;
		if (pread(fd, &index, sizeof(index), (off_t)segment.p_offset) != sizeof(index))
			return false;
		*address = segment.p_vaddr + offsetof(struct linker_index_header, frames) +
			   (uint64_t)index.frames;
		return index.frames_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
	}
	return false;
}

/* Nothing says where the frames end, so this takes the rest of their segment. */
static bool find_by_segment(Elf *elf, int fd, struct extent *frames)
{
	GElf_Phdr segment;
	uint64_t address;

	if (!read_frames_address(elf, fd, &address))
		return false;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t into = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && into < segment.p_filesz) {
			*frames = (struct extent){segment.p_offset + into, address,
						  segment.p_filesz - into};
			return true;
		}
	}
	return false;
}

static bool find_frames(Elf *elf, int fd, struct extent *frames)
{
	return (find_by_section(elf, frames) || find_by_segment(elf, fd, frames)) &&
	       frames->size <= ELF_MAX_SECTION_SIZE &&
	       frames->size <= (uint64_t)lseek(fd, 0, SEEK_END);
}

static void write_header(char *image, const Elf64_Ehdr *program, const struct extent *frames,
			 size_t index_size)
{
	struct image_header header = {
		.file = {.e_type = ET_DYN,
			 .e_machine = program->e_machine,
			 .e_version = EV_CURRENT,
			 .e_phoff = offsetof(struct image_header, index),
			 .e_ehsize = sizeof(header.file),
			 .e_phentsize = sizeof(header.index),
			 .e_phnum = 1},
		.index = {.p_type = PT_GNU_EH_FRAME,
			  .p_offset = sizeof(header) + frames->size,
			  .p_vaddr = frames->address + frames->size,
			  .p_filesz = index_size},
	};

	memcpy(header.file.e_ident, program->e_ident, EI_NIDENT);
	memcpy(image, &header, sizeof(header));
}

/* Takes over `*image`, which holds only the frames so far, if it succeeds. */
static char *complete(char **image, const Elf64_Ehdr *program, const struct extent *frames,
		      const cfi_index *index, size_t *size)
{
	struct index_header header = {
		1, DW_EH_PE_udata8, DW_EH_PE_udata8, DW_EH_PE_udata8, frames->address, index->count,
	};
	size_t start = sizeof(struct image_header) + frames->size;
	size_t rows_size = index->count * ROW_SIZE;

	*size = start + sizeof(header) + rows_size;

	char *whole = realloc(*image, *size);

	if (!whole)
		return NULL;
	*image = NULL;
	write_header(whole, program, frames, *size - start);
	memcpy(whole + start, &header, sizeof(header));
	for (size_t i = 0; i < index->count; i++)
		memcpy(whole + start + sizeof(header) + i * ROW_SIZE, &index->items[i], ROW_SIZE);
	return whole;
}

static bool is_usable(Elf *elf, unsigned int elf_machine, GElf_Ehdr *program)
{
	return gelf_getehdr(elf, program) && program->e_machine == elf_machine &&
	       program->e_ident[EI_CLASS] == ELFCLASS64 && program->e_ident[EI_DATA] == NATIVE_DATA;
}

char *cfi_image_of_debug_frame(int fd, unsigned int elf_machine, size_t *size)
{
	AUTO(elf_end) Elf *elf = elf_file_from_fd(fd);
	AUTO_VEC frame_bytes image = {.count = sizeof(struct image_header)};
	AUTO_VEC cfi_index index = {0};
	GElf_Ehdr program;

	if (!is_usable(elf, elf_machine, &program) || !VEC_RESERVE(&image, image.count) ||
	    !debug_frame_rewrite(elf, &image))
		return NULL;

	struct extent frames = {.address = sizeof(struct image_header),
				.size = image.count - sizeof(struct image_header)};
	Elf_Data data = {.d_buf = image.items + frames.address, .d_size = frames.size};

	if (!cfi_index_build(program.e_ident, &data, frames.address, &index) || !index.count)
		return NULL;
	return complete(&image.items, &program, &frames, &index, size);
}

/* Gives an image that holds only the frames so far. */
static char *read_frames(int fd, unsigned int elf_machine, GElf_Ehdr *program,
			 struct extent *frames, cfi_index *index)
{
	AUTO(elf_end) Elf *elf = elf_file_from_fd(fd);

	if (!is_usable(elf, elf_machine, program) || !find_frames(elf, fd, frames))
		return NULL;

	AUTO_FREE char *image = malloc(sizeof(struct image_header) + frames->size);

	if (!image)
		return NULL;

	Elf_Data data = {.d_buf = image + sizeof(struct image_header), .d_size = frames->size};

	if (pread(fd, data.d_buf, data.d_size, (off_t)frames->offset) == (ssize_t)data.d_size &&
	    cfi_index_build(program->e_ident, &data, frames->address, index))
		return TAKE(image);
	return NULL;
}

char *cfi_image_new(int fd, unsigned int elf_machine, size_t *size)
{
	struct extent frames;
	GElf_Ehdr program;
	AUTO_VEC cfi_index index = {0};
	AUTO_FREE char *image = read_frames(fd, elf_machine, &program, &frames, &index);

	/* Given an empty index, libdw would search all the entries itself. */
	return image && index.count ? complete(&image, &program, &frames, &index, size) : NULL;
}

void cfi_image_index(int fd, unsigned int elf_machine, cfi_index *index)
{
	struct extent frames;
	GElf_Ehdr program;
	AUTO_FREE char *image = read_frames(fd, elf_machine, &program, &frames, index);

	if (!image)
		VEC_FREE(index);
}
