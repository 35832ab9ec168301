# shellcheck shell=sh
# What bin/jmpirun and bin/jmpi share. They set $jmpi_root, a checkout or an installation, and source this file.
# Maven inherits the environment, and assigning to an inherited name would change it: hence the prefix on our names.

# These must not end a launcher that has yet to listen for them.
trap '' USR1 USR2

. "$jmpi_root/scripts/jdk.sh"
. "$jmpi_root/scripts/environment.sh"
. "$jmpi_root/scripts/progress.sh"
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
jmpi_log=$jmpi_root/launcher/target/build.log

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

run_maven() {
    (cd "$jmpi_root" && mvn -B -Dmaven.test.skip=true -pl launcher -am package) >>"$jmpi_log" 2>&1
}

describe_build() {
    jmpi_module=$(sed -n 's,^\[INFO\] Building .*\[\([0-9]*\)/\([0-9]*\)\]$,\1 of \2,p' "$jmpi_log" | tail -n 1)
    echo "Maven is ${jmpi_module:+at module }${jmpi_module:-starting}"
}

describe_wait() {
    echo "Waiting for another command to build jmpi"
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
    mkdir -p "$jmpi_root/launcher/target" && touch "$jmpi_unfinished" && true >"$jmpi_log" || return
    echo "Building jmpi in $jmpi_root ..." >&2
    detach_jars || return
    if ! with_progress describe_build run_maven; then
        grep -v '^\[INFO\]' "$jmpi_log" >&2
        echo "The build of jmpi failed. $jmpi_log has Maven's whole output." >&2
        return 1
    fi
    # Dated from the build's start, the jar is older than a file that was edited meanwhile.
    touch -r "$jmpi_unfinished" "$jmpi_jar" && rm "$jmpi_unfinished"
}

# Of two commands that start at once, one builds and the other waits for it.
build_once() {
    flock -n 9 || with_progress describe_wait flock 9
    is_built || build
} 9<"$jmpi_root/pom.xml" </dev/null

# Replaces this shell with the main class $1, so that signals reach it.
run_command() {
    # One of the two distribution archives brings its own JDK.
    if [ -x "$jmpi_root/jdk/bin/java" ]; then
        JAVA_HOME=$jmpi_root/jdk
    else
        find_jdk || exit 2
    fi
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
    jmpi_variables=
    case "$* $PWD" in *[!\ -~]*)
        case $(locale charmap 2>&1) in *ANSI_X3* | *:*) jmpi_variables=LC_ALL=C.UTF-8 ;; esac ;;
    esac
    # A flight recording takes its samples by USR2, which the launcher would take for the user's. This picks another.
    case "${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-} ${_JAVA_OPTIONS:-}" in *StartFlightRecording*)
        jmpi_variables="$jmpi_variables _JAVA_SR_SIGNUM=${_JAVA_SR_SIGNUM:-50}" ;;
    esac
    set -- -cp "$jmpi_class_path" "$@"
    [ -z "$jmpi_archives" ] || set -- -XX:SharedArchiveFile="$jmpi_archives/launcher.jsa" '-Xlog:cds*=off,aot*=off' \
        -Dio.jmpi.archive="$jmpi_archives/rank.jsa" "$@"
    # shellcheck disable=SC2086
    exec_with_original_environment "$jmpi_variables" "$JAVA_HOME/bin/java" $jmpi_options "$@"
}
