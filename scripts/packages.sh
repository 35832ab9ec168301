# shellcheck shell=bash
# Installs the programs that tests and benchmarks need. Source this file from bash.
# Each function does nothing when its packages are there, and returns non-zero, with the cure, when it fails.

JMPI_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/jmpi

# apt_install PACKAGE...
apt_install() {
    if ! command -v apt-get >/dev/null; then
        echo "jmpi: this set-up needs Debian's apt-get, to install: $*" >&2
        return 1
    fi
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    echo "jmpi: installing ${missing[*]}" >&2
    # One unreachable source fails the update; the install then shows whether that matters.
    apt_get_as_root update || true
    apt_get_as_root install -y --no-install-recommends "${missing[@]}"
}

# apt_install_daemons PACKAGE...
# For servers that the tests start in their own namespaces. Debian would start them on every interface, now and at boot.
apt_install_daemons() (
    local package new=()
    for package; do
        is_installed "$package" || new+=("$package")
    done
    ((${#new[@]})) || return 0

    local policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
        trap 'as_root rm -f "$policy"' EXIT
        printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin "$policy" || return 1
    fi
    apt_install "${new[@]}" || return 1
    local unit
    for unit in $(dpkg-query -L "${new[@]}" | sed -n 's,.*/systemd/system/\([^@/]*\.service\)$,\1,p'); do
        ! command -v systemctl >/dev/null || as_root systemctl --quiet disable "$unit" || return 1
    done
)

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

apt_get_as_root() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >&2
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "jmpi: there is no sudo. As root, run: $*" >&2
        return 1
    fi
}

# from_debian_13 download|source PACKAGE
# Leaves Debian 13's package, or its unpacked source, in the working directory. apt works on private lists there, so
# the system stays as it is.
from_debian_13() {
    local command=$1 package=$2 type=deb mirror
    [[ $command == source ]] && type=deb-src
    # apt names no mirror until it has fetched its indexes, which container images leave out.
    [[ -n $(debian_mirror) ]] || apt_get_as_root update || true
    mirror=$(debian_mirror)
    if [[ -z $mirror ]]; then
        echo "jmpi: apt knows no Debian mirror to take $package from. Add one to its sources." >&2
        return 1
    fi
    mkdir -p state/lists/partial cache
    echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State=$PWD/state" -o Dir::State::status=/dev/null -o "Dir::Cache=$PWD/cache"
        -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none)
    if ! { "${apt[@]}" update && "${apt[@]}" "$command" "$package"; } >&2; then
        echo "jmpi: Debian did not supply $package. Check the network, then run this again." >&2
        return 1
    fi
}

debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

# conda_env NAME SPEC...
# Leaves the conda-forge packages SPEC... in $JMPI_CACHE/NAME.
conda_env() (
    local prefix=$JMPI_CACHE/$1
    shift
    mkdir -p "$JMPI_CACHE" && exec 9>"$prefix.lock" && flock 9 || return 1

    # Written last, so that an interrupted installation, or one of other packages, is made again.
    local stamp=$prefix/.jmpi-specs
    [[ -f $stamp && $(<"$stamp") == "$*" ]] && return 0

    if ! command -v micromamba >/dev/null; then
        echo "jmpi: micromamba is needed to install $* from conda-forge." \
            "Put it on the PATH (see the Mamba project's installation guide) and run this again." >&2
        return 1
    fi
    echo "jmpi: installing $* in $prefix" >&2
    rm -rf "$prefix"
    if ! micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2; then
        rm -rf "$prefix"
        echo "jmpi: micromamba could not install $* from conda-forge." >&2
        return 1
    fi
    echo "$*" >"$stamp"
)
