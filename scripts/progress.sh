# shellcheck shell=sh
# Shows on a terminal that a slow step is under way. Sourced by command.sh.

# with_progress DESCRIBE COMMAND...
# Runs the command. If stderr is a terminal, one line there shows the output of the command DESCRIBE and the seconds so
# far, and is erased at the end.
with_progress() {
    if [ ! -t 2 ]; then
        shift
        "$@"
        return
    fi
    # Descriptor 9 is a lock, which must end with this shell.
    redraw_progress "$1" </dev/null >/dev/null 9<&- &
    jmpi_redrawer=$!
    shift
    "$@"
    jmpi_status=$?
    { kill "$jmpi_redrawer" && wait "$jmpi_redrawer"; } 2>/dev/null
    printf '\r%70s\r' '' >&2
    return $jmpi_status
}

# Ctrl-C does not reach a script's background job, so this one looks whether the script is still there.
redraw_progress() {
    jmpi_seconds=0
    while kill -0 $$ 2>/dev/null; do
        printf '\r%-70.70s' "$($1) ($jmpi_seconds s)" >&2
        sleep 1 2>/dev/null
        jmpi_seconds=$((jmpi_seconds + 1))
    done
}
