# shellcheck shell=bash
# A libfabric with its own CUDA code, which no package has. Source this file after packages.sh.

# Builds Debian 13's source package into $JMPI_CACHE/libfabric-cuda/libfabric.so.1, with the efa and shm providers. Like
# AWS's build, it loads CUDA's libraries as it starts. It needs CUDA's headers, and the rdma-core of libfabric-2.6.
build_libfabric_with_cuda() (
    local folder=$JMPI_CACHE/libfabric-cuda
    exec 9>"$folder.lock" && flock 9 || return 1

    # Written last, so that an interrupted build, or one by another recipe, is made again.
    local stamp=$folder/.jmpi-recipe recipe
    recipe=$(declare -f compile_libfabric_with_cuda)
    [[ -f $stamp && $(<"$stamp") == "$recipe" ]] && return 0

    echo "jmpi: building libfabric with CUDA in $folder" >&2
    rm -rf "$folder" && mkdir -p "$folder/build" && cd "$folder/build" || return 1
    if ! (from_debian_13 source libfabric && cd libfabric-*/ && compile_libfabric_with_cuda "$folder") &>"$folder.log"; then
        tail -n 20 "$folder.log" >&2
        echo "jmpi: libfabric could not be built with CUDA. $folder.log has the whole output." >&2
        return 1
    fi
    rm -rf "$folder/build" && echo "$recipe" >"$stamp"
)

# compile_libfabric_with_cuda FOLDER
# No test measures this library's speed, so it is not optimised. libtool takes much less time under sh than under bash.
compile_libfabric_with_cuda() {
    local rdma_core=$JMPI_CACHE/libfabric-2.6 others
    local headers=("$JMPI_CACHE"/cuda{,-runtime}-headers/targets/*/include)
    mapfile -t others < <(sed -nE '/\[(efa|shm)\]/d; s/^FI_PROVIDER_SETUP\(\[(.*)\]\)/--disable-\1/p' configure.ac)
    autoreconf --install &&
        CONFIG_SHELL=/bin/sh ./configure --with-cuda --enable-cuda-dlopen --enable-efa="$rdma_core" --enable-shm \
            "${others[@]}" --disable-static --disable-dependency-tracking \
            CFLAGS=-O0 CPPFLAGS="${headers[*]/#/-I}" LDFLAGS="-Wl,-rpath,$rdma_core/lib" &&
        make --jobs="$(nproc)" src/libfabric.la &&
        install src/.libs/libfabric.so.1 "$1"
}
