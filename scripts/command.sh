# shellcheck shell=sh
# What bin/jmpirun and bin/jmpi share. They set $jmpi_root, a checkout or an installation, and source this file.
# Ranks inherit the environment, and assigning to an inherited name would change it: hence the prefix on our names.

. "$jmpi_root/scripts/jdk.sh"
. "$jmpi_root/scripts/archives.sh"

# The launcher lives briefly or idly, so it needs neither the optimising compiler, nor G1, nor a file of counters.
jmpi_options='-XX:TieredStopAtLevel=1 -XX:-UsePerfData --enable-native-access=ALL-UNNAMED
    -Dio.jmpi.runtime.netty.jfr.enabled=false -Dio.jmpi.runtime.netty.allocator.type=unpooled'
# A JVM refuses to start with two collectors, so one that the user's options choose, or may choose in a file, stands.
case "${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-} ${_JAVA_OPTIONS:-}" in
    *-XX:+Use*GC* | *@* | *-XX:Flags=* | *-XX:VMOptionsFile=*) ;;
    *) jmpi_options="$jmpi_options -XX:+UseSerialGC" ;;
esac

# Maven writes this jar last, and anew in every build, so its age is that of the build.
jmpi_jar=$jmpi_root/launcher/target/lib/jmpi-launcher.jar
# This file exists from the start of one of our builds until it has succeeded.
jmpi_unfinished=$jmpi_root/launcher/target/build-unfinished

# Folders are compared too, since deleting a file changes only its folder.
is_built() {
    [ -f "$jmpi_jar" ] && [ ! -e "$jmpi_unfinished" ] && [ -z "$(
        cd "$jmpi_root" && find pom.xml ./*/pom.xml ./*/src/main \
            -path ./it/pom.xml -o -newer "$jmpi_jar" -print -quit
    )" ]
}

# Maven overwrites jars in place, which would crash the jobs that have them open. So it is given copies to overwrite.
detach_jars() {
    for jmpi_file in "${jmpi_jar%/*}"/*.jar; do
        [ ! -f "$jmpi_file" ] || { cp -p "$jmpi_file" "$jmpi_file.copy" && mv -f "$jmpi_file.copy" "$jmpi_file"; } ||
            return
    done
}

# A user who cannot build is warned, and gets the build that there is.
build() {
    if [ ! -w "$jmpi_root" ]; then
        echo "The build in $jmpi_root is missing or stale, and you cannot write there." \
            "Have its owner run bin/jmpi --version." >&2
        [ -f "$jmpi_jar" ]
        return
    fi
    if ! command -v mvn >/dev/null; then
        echo "jmpi must be built first, which needs Maven. Install it (apt install maven, or dnf install maven)." >&2
        return 1
    fi
    mkdir -p "$jmpi_root/launcher/target" && touch "$jmpi_unfinished" || return
    echo "Building jmpi in $jmpi_root ..." >&2
    detach_jars || return
    if ! jmpi_log=$(cd "$jmpi_root" && mvn -B -q -Dmaven.test.skip=true -pl launcher -am package 2>&1); then
        printf '%s\n' "$jmpi_log" "The build of jmpi failed." >&2
        return 1
    fi
    # Dated from the build's start, the jar is older than a file that was edited meanwhile.
    touch -r "$jmpi_unfinished" "$jmpi_jar" && rm "$jmpi_unfinished"
}

# Of two commands that start at once, one builds and the other waits for it.
build_once() {
    flock 9
    is_built || build
} 9<"$jmpi_root/pom.xml" </dev/null

# Replaces this shell with the main class $1, so that signals reach it.
run_command() {
    # It asks for a hang report, and must not end a launcher that has yet to listen for it.
    trap '' USR1
    find_jdk || exit 2
    if [ -f "$jmpi_root/pom.xml" ]; then
        [ -n "${JMPI_NO_BUILD:-}" ] || is_built || build_once || exit 2
        jmpi_cache=$jmpi_root/launcher/target/archives
    else
        jmpi_jar=$jmpi_root/lib/jmpi-launcher.jar
        jmpi_cache=${XDG_CACHE_HOME:-${HOME:-/dev/null}/.cache}/jmpi/archives
    fi
    # The jars in lib/launcher are for this JVM alone. Ranks never get them.
    jmpi_class_path="$jmpi_jar:${jmpi_jar%/*}/launcher/*"
    find_archives "$jmpi_cache"
    # In a locale that is ASCII or not installed, a JVM garbles arguments that are not ASCII.
    case "$* $PWD" in *[!\ -~]*)
        case $(locale charmap 2>&1) in *ANSI_X3* | *:*) export LC_ALL=C.UTF-8 ;; esac ;;
    esac
    set -- -cp "$jmpi_class_path" "$@"
    [ -z "$jmpi_archives" ] || set -- -XX:SharedArchiveFile="$jmpi_archives/launcher.jsa" '-Xlog:cds*=off,aot*=off' \
        -Dio.jmpi.archive="$jmpi_archives/rank.jsa" "$@"
    # shellcheck disable=SC2086
    exec "$JAVA_HOME/bin/java" $jmpi_options "$@"
}
