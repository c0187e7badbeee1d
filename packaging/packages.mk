# Every Debian package that the project needs, by what needs it.

# Those that the program is compiled or linked against; cross builds unpack them for their target.
LIBRARY_PACKAGES := libbpf-dev libbz2-dev libdw-dev libelf-dev libiberty-dev liblzma-dev \
	libncurses-dev libprotobuf-c-dev libtraceevent-dev libxxhash-dev libzstd-dev zlib1g-dev
