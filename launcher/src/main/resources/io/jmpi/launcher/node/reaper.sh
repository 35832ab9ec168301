# shellcheck shell=sh
# Ends a job's processes and removes its files. The launcher feeds this text to "sh -s JOB_ID SCRATCH_FOLDER", followed
# by calls of these functions. The input ends when the launcher closes it or dies, and the trap does the rest.
# Each rank leads a process group, which holds its children too.

job=$1
scratch=$2
ranks=' '
copies=0
folders=0

started() {
    ranks="$ranks$1 "
}

# Forgets a rank at once, since its id may soon be another process's.
exited() {
    kill -s KILL -- "-$1"
    ranks="${ranks%% "$1" *} ${ranks#* "$1" }"
    [ "$2" -eq 0 ] || remove_counters "$1"
}

# A preloaded file in a working directory, and its original. Only the counter is evaluated, never a path.
copied() {
    eval "original$((copies += 1))=\$1 copy$copies=\$2"
}

created() {
    eval "folder$((folders += 1))=\$1"
}

# What a rank has changed or added is the user's, and stays.
remove_copies() {
    while [ "$copies" -gt 0 ]; do
        eval "set -- \"\$original$copies\" \"\$copy$copies\""
        ! cmp -s -- "$1" "$2" || rm -f -- "$2"
        copies=$((copies - 1))
    done
    while [ "$folders" -gt 0 ]; do
        eval "rmdir -- \"\$folder$folders\""
        folders=$((folders - 1))
    done
}

# A JVM that is killed leaves the file of its performance counters. Anyone can make a folder or link of such a name.
remove_counters() {
    for folder in /tmp/hsperfdata_*; do
        if [ -O "$folder" ] && [ ! -L "$folder" ]; then
            rm -f "$folder/$1"
        fi
    done
}

# A rank that has only just started has no group yet.
signal_all() {
    for rank in $ranks; do
        kill -s "$1" -- "-$rank" || kill -s "$1" "$rank"
    done
}

# Waits up to about a second for the ranks themselves. A zombie counts as gone, since it may have nobody to reap it.
await_ranks() {
    naps=0
    for rank in $ranks; do
        while read -r stat <"/proc/$rank/stat"; do
            case ${stat##*) } in Z*) break ;; esac
            [ $((naps += 1)) -le 50 ] || return
            sleep 0.02
        done
    done
}

finish() {
    signal_all TERM
    signal_all CONT
    await_ranks
    signal_all KILL
    await_ranks
    remove_copies
    rm -rf -- "$scratch" /dev/shm/jmpi-"$job"-*
    for rank in $ranks; do
        remove_counters "$rank"
    done
}

trap '' HUP INT TERM USR1 USR2
trap finish EXIT
