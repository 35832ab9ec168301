# shellcheck shell=bash
# Installs the programs that tests and benchmarks need. Source this file from bash.
# Each function does nothing when its packages are there, and returns non-zero, with the cure, when it fails.

JMPI_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/jmpi

# apt_install PACKAGE...
# A user other than root is asked first. Without a terminal, the answer is no.
apt_install() {
    local missing
    mapfile -t missing < <(not_installed "$@")
    ((${#missing[@]})) || return 0
    if ! has apt-get; then
        echo "jmpi: this set-up needs Debian's apt-get, to install: ${missing[*]}" >&2
        return 1
    fi
    may_install "${missing[@]}" && apt_get_install "${missing[@]}"
}

# may_install PACKAGE...
may_install() {
    ((EUID == 0)) && return 0
    local answer
    if has sudo && [[ -t 0 && -t 2 ]]; then
        read -r -p "jmpi: use sudo to install $*? [y/N] " answer && [[ ${answer,,} =~ ^y(es)?$ ]] && return 0
    fi
    echo "jmpi: not using sudo. To install these packages, run as root: apt-get install --no-install-recommends $*" >&2
    return 1
}

# apt_get_install PACKAGE...
# Call may_install first.
apt_get_install() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    echo "jmpi: installing $*" >&2
    # One unreachable source fails the update; the install then shows whether that matters.
    "${apt[@]}" update >&2 || true
    "${apt[@]}" install -y --no-install-recommends "$@" >&2
}

# apt_install_daemons PACKAGE...
# For root alone. The tests start these servers in their own namespaces. Debian would start them on every interface,
# now and at boot.
apt_install_daemons() (
    local policy=/usr/sbin/policy-rc.d unit
    if [[ ! -e $policy ]]; then
        trap 'rm -f "$policy"' EXIT
        printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$policy" || return 1
    fi
    apt_get_install "$@" || return 1
    for unit in $(dpkg-query -L "$@" | sed -n 's,.*/systemd/system/\([^@/]*\.service\)$,\1,p'); do
        ! has systemctl || systemctl --quiet disable "$unit" || return 1
    done
)

# has COMMAND...
has() {
    local name
    for name; do
        command -v "$name" >/dev/null || return 1
    done
}

# Prints those of the packages that are not installed, one on each line.
not_installed() {
    local package
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            echo "$package"
    done
}

# from_debian_13 download|source PACKAGE
# Leaves Debian 13's package, or its unpacked source, in the working directory.
from_debian_13() {
    local type=deb apt_options
    [[ $1 == source ]] && type=deb-src
    if ! { open_debian $type trixie && apt-get "${apt_options[@]}" "$@"; } >&2; then
        echo "jmpi: Debian did not supply $2. Check the network, then run this again." >&2
        return 1
    fi
}

# open_debian deb|deb-src SUITE [ARCHITECTURE]
# Fetches a suite's lists into the working directory, and sets apt_options to the options that make apt use them. The
# system stays as it is, so this needs no root.
open_debian() {
    local mirror
    mkdir -p state/lists/partial cache/archives/partial
    apt_options=(-qq -o "Dir::State=$PWD/state" -o Dir::State::status=/dev/null -o "Dir::Cache=$PWD/cache"
        -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none)
    # apt names no mirror until it has fetched its indexes, which container images leave out.
    mirror=$(debian_mirror)
    if [[ -z $mirror ]]; then
        apt-get "${apt_options[@]}" update || true
        mirror=$(debian_mirror "${apt_options[@]}")
    fi
    if [[ -z $mirror ]]; then
        echo "jmpi: apt knows no Debian mirror. Add one to its sources." >&2
        return 1
    fi
    echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" >sources.list
    apt_options+=(-o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-)
    [[ -z ${3:-} ]] || apt_options+=(-o "APT::Architecture=$3" -o "APT::Architectures=$3")
    apt-get "${apt_options[@]}" update
}

debian_mirror() {
    # shellcheck disable=SC2016
    apt-get "$@" indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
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
