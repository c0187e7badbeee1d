#include "fuzz.h"

#include <sys/mman.h>

const char fuzz_event_format[] =
	"name: sample\nID: 7\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:s8 small;\toffset:8;\tsize:1;\tsigned:1;\n"
	"\tfield:unsigned short flags;\toffset:10;\tsize:2;\tsigned:0;\n"
	"\tfield:int fd;\toffset:12;\tsize:4;\tsigned:1;\n"
	"\tfield:u64 count;\toffset:16;\tsize:8;\tsigned:0;\n"
	"\tfield:char comm[16];\toffset:24;\tsize:16;\tsigned:0;\n"
	"\tfield:__data_loc char[] path;\toffset:40;\tsize:4;\tsigned:0;\n"
	"\tfield:u8 address[4];\toffset:44;\tsize:4;\tsigned:0;\n"
	"\tfield:const char * name;\toffset:48;\tsize:8;\tsigned:0;\n"
	"\nprint fmt: \"%s\", __print_flags(REC->flags, \"|\", { 1, \"READ\" }, { 2, \"SYNC\" })\n";

const char fuzz_kallsyms[] = "ffffffff81000000 T _stext\n"
			     "ffffffff81000010 T vfs_read\n"
			     "ffffffff81000080 t vfs_read.cold\n"
			     "ffffffff81000100 t do_write.isra.0\n"
			     "ffffffff81000200 T _etext\n"
			     "ffffffffc0001000 t brd_submit_bio\t[brd]\n"
			     "ffffffffc0001800 t brd_exit\t[brd]\n"
			     "ffffffffc0004000 t dummy_xmit\t[dummy]\n"
			     "ffffffffc0002000 t bpf_prog_0123456789abcdef_spin\t[bpf]\n";

void fuzz_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
	abort();
}

char *fuzz_text(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	REQUIRE(text);
	return text;
}

struct fuzz_file fuzz_file_new(const void *data, size_t size)
{
	struct fuzz_file file = {memfd_create("input", MFD_CLOEXEC)};

	REQUIRE(file.fd >= 0 && pwrite(file.fd, data, size, 0) == (ssize_t)size);
	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}

void fuzz_file_close(const struct fuzz_file *file)
{
	close(file->fd);
}
