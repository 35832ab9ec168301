# shellcheck shell=sh
# Keeps the class archives (the JDK's CDS) that halve the time a job takes to start. Sourced by command.sh.

# Sets $jmpi_archives to the folder of the archives for this JDK and these jars, which it first makes under $1 if there
# is none. Leaves it empty if the user's options for the JVM might clash with them, or if they cannot be made.
find_archives() {
    jmpi_archives=
    case "${JMPI_NO_ARCHIVES:+AOT} ${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-} ${_JAVA_OPTIONS:-}" in
        *AOT* | *Archive* | *-Xshare* | *@*) return ;;
    esac
    # A JVM checks only the jars' sizes and times. Every distribution has the same times, so the contents count too.
    jmpi_key=$({
        stat -L -c '%n %s %y' "$JAVA_HOME/lib/modules" "${jmpi_jar%/*}"/*.jar
        cksum "$JAVA_HOME/release" "${jmpi_jar%/*}"/*.jar
    } 2>&1 | cksum)
    jmpi_archives=$1/${jmpi_key%% *}
    # A JVM would take a colon for the end of a path.
    case $jmpi_archives in *:*) jmpi_archives= && return ;; esac
    if [ ! -d "$jmpi_archives" ] && (umask 022 && mkdir -p "$1") 2>/dev/null && [ -w "$1" ]; then
        with_progress describe_archives make_archives "$1"
    fi
    [ -r "$jmpi_archives/rank.jsa" ] || jmpi_archives=
}

describe_archives() {
    echo "Making class archives, so that later jobs start faster"
}

# The folder appears whole or not at all. It stays empty if training fails, so that no later command tries again.
make_archives() {
    flock 9
    [ ! -d "$jmpi_archives" ] || return
    rm -rf "$1/draft" && mkdir "$1/draft" || return
    # Removes the archives from before this jar was built or unpacked. Its ctime says when that was, and its mtime may not.
    touch -d "@$(($(stat -L -c %Z "$jmpi_jar") + 1))" "$1/draft"
    find "$1" -mindepth 1 -maxdepth 1 ! -name draft ! -newer "$1/draft" -exec rm -rf {} +
    # The caller's variables might make the training run part of a real job, or send it to other hosts.
    # shellcheck disable=SC2086
    env -i PATH="$PATH" LC_ALL=C.UTF-8 TMPDIR="$1/draft" timeout 120 "$JAVA_HOME/bin/java" $jmpi_options \
        -XX:ArchiveClassesAtExit="$1/draft/launcher.jsa" -cp "$jmpi_class_path" \
        io.jmpi.launcher.CdsTraining "$1/draft" 9<&- || rm -rf "${1:?}/draft"/*
    mv -T "$1/draft" "$jmpi_archives"
} >/dev/null 2>&1 </dev/null 9<"$1"
