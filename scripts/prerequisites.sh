# shellcheck shell=bash
# What the tests need, and how bin/test gets it. Source this file from bash, after jdk.sh and packages.sh.
# The names in capitals are those of the tests' enum Prerequisite, which knows the tests that need each.

# For each prerequisite, Debian's packages. After a colon comes the command or file that shows one on other systems.
declare -A PACKAGES=(
    [MAVEN]='maven:mvn'
    [TOOLS]='bsdutils:script git:git procps:ps'
    [GCC]='gcc:gcc libc6-dev:/usr/include/stdio.h'
    [NAMESPACES]='hostname:hostname iproute2:ip mount:mount procps:ps util-linux:unshare'
    [DATASET]='dataset-fashion-mnist:/usr/share/datasets/fashion-mnist'
    [SSHD]='nftables:nft openssh-client:ssh openssh-server:sshd'
    [CONDA]=''
    # Java 17 is for the test of a build under too old a JDK.
    [DEBIAN]='libfabric-dev libpmix-dev openjdk-17-jre-headless'
    # Slurm's pmix plugin opens libpmix by a name that only the development package has.
    [SLURM]='libpmix-dev munge slurm-client slurmctld slurmd'
    [DOUBLES]='autoconf automake dpkg-dev libtool make'
    [OTHER_JDKS]='gcc-aarch64-linux-gnu'
)
DAEMONS='munge|openssh-server|slurmctld|slurmd'

# The prerequisites that this run will lack, each with the reason.
declare -A missing=()
# The packages that it will install.
to_install=()

# check_prerequisites FULL STRICT
# Fills both, and changes nothing. Fails if no test could run, or if STRICT is true and any could not.
check_prerequisites() {
    local full=$1 strict=$2 name has_jdk=true
    $full || unset 'PACKAGES[OTHER_JDKS]'
    # There the native compiler has that name.
    ! $full || [[ $(uname -m) != aarch64 ]] || PACKAGES[OTHER_JDKS]=gcc
    find_jdk || has_jdk=false
    has mvn && unset 'PACKAGES[MAVEN]'
    check_system

    mapfile -t to_install < <(for name in "${!PACKAGES[@]}"; do is_missing "$name" || absent_packages "$name"; done | sort -u)
    if ((${#to_install[@]})); then
        echo "jmpi: the tests need these packages: ${to_install[*]}" >&2
        if ! has apt-get || { $has_jdk && ! may_install "${to_install[@]}"; }; then
            do_without_packages
        fi
    fi
    depends DOUBLES GCC

    if ((${#missing[@]})); then
        echo "jmpi: some tests cannot run here." >&2
        list_missing >&2
    fi
    if is_missing MAVEN; then
        echo "jmpi: no test can run without Maven. Install it, and run this again." >&2
        return 1
    fi
    if $strict && ((${#missing[@]})); then
        echo "jmpi: --strict allows no test to be skipped for such a reason." >&2
        return 1
    fi
    $has_jdk
}

# Finds what no package would cure.
check_system() {
    has micromamba || missing[CONDA]="micromamba is not on PATH, and it installs libfabric 2, Open MPI and MPICH"
    # shellcheck disable=SC1091
    has apt-get && [[ $(source /etc/os-release && echo "${ID:-} ${VERSION_ID:-}") == 'debian 12' ]] ||
        missing[DEBIAN]="this is not Debian 12 with apt, which supplies libfabric 1.17 and the C headers"
    ! has unshare || unshare --map-root-user --mount --net true 2>/dev/null ||
        missing[NAMESPACES]="this system does not let you make user namespaces"
    if ((EUID != 0)); then
        missing[SSHD]="only root can run sshd, so it is not installed for you"
        missing[SLURM]="only root can run Slurm's daemons, so they are not installed for you"
    fi
    depends SSHD NAMESPACES
    depends SLURM NAMESPACES DEBIAN
    depends DOUBLES CONDA DEBIAN
    depends OTHER_JDKS DEBIAN
}

do_without_packages() {
    local name absent
    to_install=()
    for name in "${!PACKAGES[@]}"; do
        mapfile -t absent < <(absent_packages "$name")
        is_missing "$name" || ((${#absent[@]} == 0)) || missing[$name]="these packages are not installed: ${absent[*]}"
    done
    depends DOUBLES DEBIAN
    depends OTHER_JDKS DEBIAN
}

# depends NAME OTHER...
# The prerequisite NAME is missing if any of the others is.
depends() {
    local name=$1 other
    shift
    [[ -n ${PACKAGES[$name]+set} ]] || return 0
    for other; do
        is_missing "$name" || ! is_missing "$other" || missing[$name]=${missing[$other]}
    done
}

is_missing() {
    [[ -n ${missing[$1]:-} ]]
}

absent_packages() {
    local entry
    for entry in ${PACKAGES[$1]}; do
        if has apt-get; then
            not_installed "${entry%:*}"
        elif [[ ${entry#*:} != /* || ! -e ${entry#*:} ]] && ! PATH=$PATH:/usr/sbin:/sbin has "${entry#*:}"; then
            echo "${entry%:*}"
        fi
    done
}

list_missing() {
    printf '  %s\n' "${missing[@]}" | sort -u
}

# install_prerequisites FULL
install_prerequisites() {
    local full=$1 package daemons=() others=() building=
    for package in "${to_install[@]}"; do
        if [[ $package =~ ^($DAEMONS)$ ]]; then daemons+=("$package"); else others+=("$package"); fi
    done
    ((${#daemons[@]} == 0)) || apt_install_daemons "${daemons[@]}"
    ((${#others[@]} == 0)) || apt_get_install "${others[@]}"

    is_missing CONDA || conda_env libfabric-2.6 libfabric=2.6
    if ! is_missing DOUBLES; then
        install_driver_headers
        build_libfabric_with_cuda &
        building=$!
        # CUDA 13 no longer compiles for sm_70.
        conda_env ptxas cuda-nvcc-tools=12.9
    fi
    if ! is_missing CONDA; then
        conda_env libfabric-2.4 libfabric=2.4
        conda_env openmpi openmpi=5.0 libfabric=2.6
        conda_env openmpi-4.1 openmpi=4.1
        conda_env mpich mpich=5.0 libfabric=2.6
        ! $full || conda_env pytorch pytorch-cpu
        # Its one dependency is a JDK.
        ! $full || conda_env gradle --no-deps gradle=9.3
    fi
    if ! is_missing DEBIAN; then
        install_libfabric_2_headers
        install_pmix_5_headers
    fi
    if $full && ! is_missing OTHER_JDKS; then
        install_aarch64_jdk
        install_newest_jdk
    fi
    [[ -z $building ]] || wait "$building"
}
