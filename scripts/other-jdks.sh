# shellcheck shell=bash
# The JDKs of the smoke tests, unpacked from Debian with all the libraries that they need. Source this file after
# packages.sh.

# Leaves in $JMPI_CACHE/jdk-aarch64/jdk Debian 13's JDK 25 for AArch64, which runs under qemu and has a libfabric.
install_aarch64_jdk() {
    unpack_once "$JMPI_CACHE/jdk-aarch64" unpack_aarch64_jdk
}

# Leaves in $JMPI_CACHE/jdk-newest/jdk the newest JDK of Debian unstable, and fetches it anew after 30 days.
install_newest_jdk() {
    local folder=$JMPI_CACHE/jdk-newest
    [[ ! -d $folder ]] || find "$folder" -maxdepth 1 -name .jmpi-complete -mtime +30 -delete
    unpack_once "$folder" unpack_newest_jdk
}

# unpack_once FOLDER FUNCTION
# Runs the function in the folder's subfolder "work", unless it has succeeded before.
unpack_once() (
    local folder=$1
    mkdir -p "$JMPI_CACHE" && exec 9>"$folder.lock" && flock 9 || return 1
    [[ -f $folder/.jmpi-complete ]] && return 0
    echo "jmpi: unpacking a JDK from Debian in $folder" >&2
    rm -rf "$folder" && mkdir -p "$folder/work" && cd "$folder/work" || return 1
    if ! "$2" "$folder" >&2; then
        echo "jmpi: Debian did not supply that JDK. Check the network, then run this again." >&2
        return 1
    fi
    rm -rf "$folder/work" && touch "$folder/.jmpi-complete"
)

unpack_aarch64_jdk() {
    local folder=$1 apt_options
    from_debian_13 download qemu-user &&
        dpkg --fsys-tarfile qemu-user_*.deb | tar -x -C "$folder" --strip-components=3 ./usr/bin/qemu-aarch64 &&
        open_debian deb trixie arm64 &&
        unpack_jdk "$folder" openjdk-25-jdk-headless libfabric1 &&
        # qemu's default processor has pointer authentication, which is very slow to emulate. Graviton2 has this one.
        start_through "$folder" "$folder/qemu-aarch64" -cpu neoverse-n1 -L "$folder/root"
}

unpack_newest_jdk() {
    local folder=$1 apt_options package libraries
    open_debian deb sid || return 1
    package=$(apt-cache "${apt_options[@]}" pkgnames openjdk- | grep -Ex 'openjdk-[0-9]+-jdk-headless' | sort -V | tail -n 1)
    unpack_jdk "$folder" "$package" || return 1
    # It may need a newer C library than the system's, so it gets its own loader. Java looks for its home next to that.
    libraries=$folder/root/usr/lib/$(uname -m)-linux-gnu
    cp "$libraries"/ld-linux-*.so.? "$folder/jdk/bin/ld.so" &&
        start_through "$folder" "$folder/jdk/bin/ld.so" --library-path "$libraries"
}

# unpack_jdk FOLDER PACKAGE...
# Unpacks the packages and their dependencies into FOLDER/root, and links FOLDER/jdk to the JDK among them.
unpack_jdk() {
    local folder=$1 root=$1/root file
    shift
    apt-get "${apt_options[@]}" install --yes --download-only --no-install-recommends "$@" || return 1
    for file in cache/archives/*.deb; do
        dpkg -x "$file" "$root" || return 1
    done
    [[ -e $root/lib ]] || ln -s usr/lib "$root/lib"
    # The JDK's configuration files are links into /etc.
    while IFS= read -r -d '' file; do
        ln -sfn "$root$(readlink "$file")" "$file" || return 1
    done < <(find "$root/usr/lib/jvm" -lname '/*' -print0)
    file=("$root"/usr/lib/jvm/java-*-openjdk-*/release)
    ln -s "$(dirname "$(readlink -f "${file[0]}")")" "$folder/jdk"
}

# start_through FOLDER COMMAND...
# Replaces the two programs of the JDK that a job starts with scripts that give them to the command.
start_through() {
    local folder=$1 program
    shift
    for program in "$folder"/jdk/{bin/java,lib/jspawnhelper}; do
        mv "$program" "$program.real" &&
            printf '#!/bin/bash\nexec %s"$@"\n' "$(printf '%q ' "$@" "$program.real")" >"$program" &&
            chmod +x "$program" || return 1
    done
}
