# shellcheck shell=sh
# Source this file, then call find_jdk. It works in any POSIX shell.

# Succeeds if the folder $1 holds a JDK 25 or later. Reads its release file, which is far quicker than starting it.
is_recent_jdk() {
    [ -x "$1/bin/java" ] && [ -x "$1/bin/javac" ] && [ -r "$1/release" ] || return 1
    while IFS= read -r jdk_line || [ -n "$jdk_line" ]; do
        case $jdk_line in
            JAVA_VERSION=\"[0-9]*)
                jdk_line=${jdk_line#*\"}
                [ "${jdk_line%%[!0-9]*}" -ge 25 ]
                return
                ;;
        esac
    done <"$1/release"
    return 1
}

# Exports JAVA_HOME as the first JDK 25 or later among: JAVA_HOME, the java on PATH, and the usual install folders.
find_jdk() {
    if [ -n "${JAVA_HOME:-}" ] && is_recent_jdk "$JAVA_HOME"; then
        export JAVA_HOME
        return 0
    fi
    jdk_on_path=$(command -v java) && jdk_on_path=$(readlink -f "$jdk_on_path") || jdk_on_path=
    for jdk_home in \
        "${jdk_on_path%/bin/java}" \
        /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* /opt/*jdk* \
        "${SDKMAN_DIR:-${HOME:-}/.sdkman}"/candidates/java/* "${HOME:-}"/.jdks/* "${CONDA_PREFIX:-}"/lib/jvm; do
        if [ -n "$jdk_home" ] && is_recent_jdk "$jdk_home"; then
            export JAVA_HOME="$jdk_home"
            return 0
        fi
    done
    echo "jmpi needs a JDK 25 or later, and found none in JAVA_HOME, on PATH or under /usr/lib/jvm." >&2
    echo "Install one (such as the package openjdk-25-jdk or temurin-25-jdk), or set JAVA_HOME to its folder." >&2
    return 1
}
