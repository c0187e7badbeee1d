#include "resolve/dwarf/zstd_file.h"

#include "util/scope.h"

#include <endian.h>
#include <sys/mman.h>
#include <zstd.h>

#define CHUNK_SIZE (64 * KIB)

DEFINE_AUTO(ZSTD_DStream *, ZSTD_freeDStream)

bool zstd_file_is_packed(int fd)
{
	uint32_t magic;

	return pread(fd, &magic, sizeof(magic), 0) == sizeof(magic) &&
	       le32toh(magic) == ZSTD_MAGICNUMBER;
}

int zstd_file_unpack(int fd)
{
	AUTO(ZSTD_freeDStream) ZSTD_DStream *stream = ZSTD_createDStream();
	AUTO_CLOSE int unpacked = memfd_create("unpacked", MFD_CLOEXEC);
	char packed[CHUNK_SIZE], plain[CHUNK_SIZE];
	ZSTD_inBuffer in = {packed};

	for (size_t total = 0; stream && unpacked >= 0 && total <= ZSTD_FILE_MAX_BYTES;) {
		ZSTD_outBuffer out = {plain, sizeof(plain)};

		/* The decoder holds back a frame's last byte until all of its output is out. */
		if (in.pos == in.size) {
			ssize_t got = read(fd, packed, sizeof(packed));

			if (got <= 0)
				break;
			in = (ZSTD_inBuffer){packed, (size_t)got};
		}

		size_t remaining = ZSTD_decompressStream(stream, &out, &in);

		if (ZSTD_isError(remaining) || write(unpacked, plain, out.pos) != (ssize_t)out.pos)
			break;
		if (!remaining)
			return take_fd(&unpacked);
		total += out.pos;
	}
	return -1;
}
