# shellcheck shell=bash
# The C headers that the tests compile against. Source this file after packages.sh.

# Leaves libfabric 2's in $JMPI_CACHE/libfabric-2-headers/include. conda-forge packages them apart from the library, and
# not every mirror of the channel has that package. Debian 13 has those of an earlier 2.x.
install_libfabric_2_headers() {
    local name=libfabric-2-headers
    local folder=$JMPI_CACHE/$name
    local from_debian=$folder/debian-version
    if [[ ! -f $from_debian ]]; then
        mkdir -p "$JMPI_CACHE" || return 1
        conda_env $name libfabric-devel=2.6 2>"$folder.log" && return 0
        unpack_debian_headers "$folder" libfabric-dev || return 1
    fi
    echo "jmpi: conda-forge did not supply libfabric-devel 2.6 (see $folder.log)," \
        "so the ABI test uses the headers of Debian's libfabric-dev $(<"$from_debian")." >&2
}

# Leaves the accelerators' in $JMPI_CACHE, in folders that end in -headers. No driver is installed, since jmpi would
# find it. conda-forge's HIP has no headers, and Debian's ROCr predates dmabuf.
install_driver_headers() {
    local platform=linux-64
    [[ $(uname -m) == x86_64 ]] || platform=linux-aarch64
    conda_env cuda-headers --no-deps cuda-cudart-dev_$platform=12.9 &&
        conda_env cuda-runtime-headers --no-deps cuda-crt-dev_$platform=12.9 cuda-nvml-dev=12.9 &&
        conda_env rocr-headers --no-deps rocr-runtime=6.3 &&
        unpack_debian_headers "$JMPI_CACHE/hip-headers" libamdhip64-dev &&
        unpack_debian_headers "$JMPI_CACHE/level-zero-headers" libze-dev &&
        unpack_debian_headers "$JMPI_CACHE/rccl-headers" librccl-dev &&
        install_nccl_header
}

# conda-forge has one package for NCCL's header and its library, of which only the header is kept. The header is the
# same for every platform. This release is a download of 130 MB, and later ones are twice that.
install_nccl_header() {
    local folder=$JMPI_CACHE/nccl-headers
    conda_env nccl-headers --platform linux-64 --no-deps nccl=2.27.3 && rm -rf "${folder:?}/lib"
}

# Debian 12 has PMIx 4, and conda-forge's PMIx 5 has no headers.
install_pmix_5_headers() {
    unpack_debian_headers "$JMPI_CACHE/pmix-5-headers" libpmix-dev 'usr/lib/*/pmix2/include'
}

# unpack_debian_headers FOLDER PACKAGE [PATTERN OF ITS INCLUDE FOLDER]
unpack_debian_headers() (
    local folder=$1 package=$2 inside=${3:-usr/include} work
    [[ -f $folder/debian-version ]] && return 0
    work=$(mktemp -d "$folder.XXXXXX") && cd "$work" || return 1
    trap 'rm -rf "$work"' EXIT
    from_debian_13 download "$package" && dpkg -x ./*.deb package >&2 || return 1
    # shellcheck disable=SC2086
    mkdir headers && mv package/$inside headers && dpkg -f ./*.deb Version >headers/debian-version &&
        mv -T headers "$folder"
)
