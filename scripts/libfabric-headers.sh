# shellcheck shell=bash
# The headers of libfabric 2.x, for the test that checks the binding's offsets. Source this file after packages.sh.

# Leaves them in $JMPI_CACHE/libfabric-2-headers/include. conda-forge packages them apart from the library, and not
# every mirror of the channel has that package. Debian 13 has those of an earlier 2.x.
install_libfabric_2_headers() {
    local name=libfabric-2-headers
    local folder=$JMPI_CACHE/$name
    local from_debian=$folder/debian-version
    if [[ ! -f $from_debian ]]; then
        mkdir -p "$JMPI_CACHE" || return 1
        conda_env $name libfabric-devel=2.6 2>"$folder.log" && return 0
        unpack_debian_headers "$folder" || return 1
    fi
    echo "jmpi: conda-forge did not supply libfabric-devel 2.6 (see $folder.log)," \
        "so the ABI test uses the headers of Debian's libfabric-dev $(<"$from_debian")." >&2
}

# Unpacks trixie's libfabric-dev into the folder $1. apt works on private lists, so the system stays as it is.
unpack_debian_headers() (
    local folder=$1 work mirror
    work=$(mktemp -d "$folder.XXXXXX") && cd "$work" || return 1
    trap 'rm -rf "$work"' EXIT
    # apt names no mirror until it has fetched its indexes, which container images leave out.
    [[ -n $(debian_mirror) ]] || apt_get_as_root update || true
    mirror=$(debian_mirror)
    if [[ -z $mirror ]]; then
        echo "jmpi: apt knows no Debian mirror to take libfabric's headers from. Add one to its sources." >&2
        return 1
    fi
    mkdir -p state/lists/partial cache
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State=$work/state" -o Dir::State::status=/dev/null -o "Dir::Cache=$work/cache"
        -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none)
    if ! { "${apt[@]}" update && "${apt[@]}" download libfabric-dev && dpkg -x libfabric-dev_*.deb package; } >&2; then
        echo "jmpi: neither conda-forge nor Debian supplied the headers of libfabric 2." \
            "Check the network and $folder.log, then run this again." >&2
        return 1
    fi
    mkdir headers && mv package/usr/include headers && dpkg -f libfabric-dev_*.deb Version >headers/debian-version &&
        mv -T headers "$folder"
)

debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}
