# shellcheck shell=sh
# Starts a program with the environment that this shell was given. Sourced by command.sh.
#
# A shell cannot simply pass its environment on. dash drops names such as app.mode, and every shell sets some variables
# of its own. So the original entries are read from /proc, and env(1) builds the environment from them. Other users can
# read a command line, so each entry reaches env in a numbered variable, and the command line holds only those names.

# add_entry NAME=VALUE
add_entry() {
    jmpi_count=$((jmpi_count + 1))
    export "jmpi_entry_$jmpi_count=$1"
    jmpi_entries="$jmpi_entries \${jmpi_entry_$jmpi_count}"
}

# Prints a call of add_entry for each entry of its input, and then a colon. Prints nothing if env has no -S.
print_entries() {
    { env -S 'LC_ALL=C sed -z' -e '/^[^=].*=/!d' -e "s/'/'\\\\''/g; s/^/add_entry '/; s/\$/';/" && echo :; } 2>/dev/null |
        tr -d '\000'
}

# exec_with_original_environment ENTRIES PROGRAM [ARGUMENT...]
# Each word of ENTRIES sets one variable.
exec_with_original_environment() {
    jmpi_changes=$1 jmpi_count=0 jmpi_entries=
    shift
    # The braces make this shell open the file, and not its child.
    { jmpi_calls=$(print_entries); } </proc/self/environ
    if [ -z "$jmpi_calls" ]; then
        # This is BusyBox, or coreutils before 8.30. The program gets what the shell has made of the environment.
        for jmpi_change in $jmpi_changes; do export "${jmpi_change?}"; done
        exec "$@"
    fi
    eval "$jmpi_calls"
    for jmpi_change in $jmpi_changes; do add_entry "$jmpi_change"; done
    # env would take such a path for an entry. nice only starts the program here.
    case $1 in *=*) set -- "$(command -v nice)" -n 0 "$@" ;; esac
    exec env -S "-i --$jmpi_entries" "$@"
}
