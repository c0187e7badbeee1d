#include "resolve/elf/debug_file.h"

#include "resolve/elf/untrusted_file.h"
#include "util/vec.h"

#include <endian.h>
#include <limits.h>
#include <lzma.h>
#include <zlib.h>

#define CHUNK_SIZE (64 * KIB)
/* `xz -9` needs 65 MiB. */
#define MAX_XZ_MEMORY (128 * MIB)

struct wanted {
	struct build_id build_id;
	const char *link_name;
	uint32_t link_checksum;
};

/* The section holds a file name, padding to four bytes, and a CRC-32. */
static void read_debug_link(Elf *elf, struct wanted *wanted)
{
	const Elf_Data *link = elf_file_data(elf_file_section(elf, ".gnu_debuglink"));
	uint32_t checksum;

	if (!link)
		return;

	const char *name = link->d_buf;
	size_t checksum_at = roundup(strnlen(name, link->d_size) + 1, sizeof(checksum));

	if (checksum_at + sizeof(checksum) > link->d_size || strchr(name, '/'))
		return;
	memcpy(&checksum, name + checksum_at, sizeof(checksum));
	wanted->link_name = name;
	wanted->link_checksum = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB ? be32toh(checksum)
										: le32toh(checksum);
}

static bool has_checksum(int fd, uint32_t wanted)
{
	unsigned char chunk[CHUNK_SIZE];
	uLong checksum = 0;
	off_t size = lseek(fd, 0, SEEK_END);

	if (size < 0 || (uint64_t)size > DEBUG_FILE_MAX_CHECKSUMMED)
		return false;
	for (off_t at = 0; at < size;) {
		ssize_t got = pread(fd, chunk, sizeof(chunk), at);

		if (got <= 0)
			return false;
		checksum = crc32(checksum, chunk, (uInt)got);
		at += got;
	}
	return checksum == wanted;
}

static int open_if_wanted(int root, const char *path, const struct wanted *wanted)
{
	AUTO_CLOSE int fd = untrusted_open(root, path, true);
	AUTO(elf_end) Elf *elf = fd < 0 ? NULL : elf_file_from_fd(fd);

	/* A link often has the name of the stripped file itself, which has the right build ID. */
	if (!elf || !elf_file_section(elf, ".symtab"))
		return -1;

	bool matches = wanted->build_id.hex[0]
			       ? equals(build_id_of_elf(elf).hex, wanted->build_id.hex)
			       : has_checksum(fd, wanted->link_checksum);

	return matches ? take_fd(&fd) : -1;
}

static int open_by_build_id(int root, const struct wanted *wanted)
{
	const char *hex = wanted->build_id.hex;
	char path[PATH_MAX];

	if (!hex[0])
		return -1;
	snprintf(path, sizeof(path), DEBUG_FOLDER "/.build-id/%.2s/%s.debug", hex, hex + 2);
	return open_if_wanted(root, path, wanted);
}

static int open_by_link(int root, const char *path, const struct wanted *wanted)
{
	static const struct {
		const char *before_folder, *after_folder;
	} places[] = {{"", ""}, {"", "/.debug"}, {DEBUG_FOLDER, ""}};
	const char *last_slash = strrchr(path, '/');
	char candidate[PATH_MAX];
	int fd = -1;

	if (!wanted->link_name || !last_slash)
		return -1;
	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(places); i++) {
		int length = snprintf(candidate, sizeof(candidate), "%s%.*s%s/%s",
				      places[i].before_folder, (int)(last_slash - path), path,
				      places[i].after_folder, wanted->link_name);

		if ((size_t)length < sizeof(candidate))
			fd = open_if_wanted(root, candidate, wanted);
	}
	return fd;
}

int debug_file_open(Elf *elf, int root, const char *path)
{
	struct wanted wanted = {.build_id = build_id_of_elf(elf)};
	int fd = open_by_build_id(root, &wanted);

	if (fd >= 0)
		return fd;
	read_debug_link(elf, &wanted);
	return open_by_link(root, path, &wanted);
}

char *mini_debug_info_read(Elf *elf, size_t *size)
{
	const Elf_Data *packed = elf_file_data(elf_file_section(elf, ".gnu_debugdata"));
	lzma_stream stream = LZMA_STREAM_INIT;
	VEC(char) bytes = {0};

	if (!packed)
		return NULL;

	lzma_ret status = lzma_stream_decoder(&stream, MAX_XZ_MEMORY, 0);

	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	while (status == LZMA_OK && bytes.count < MINI_DEBUG_INFO_MAX_SIZE &&
	       VEC_RESERVE(&bytes, bytes.count + CHUNK_SIZE)) {
		stream.next_out = (uint8_t *)bytes.items + bytes.count;
		stream.avail_out = CHUNK_SIZE;
		status = lzma_code(&stream, LZMA_FINISH);
		bytes.count = stream.total_out;
	}
	lzma_end(&stream);
	if (status != LZMA_STREAM_END)
		VEC_FREE(&bytes);
	*size = bytes.count;
	return bytes.items;
}
