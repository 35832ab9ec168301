package io.jmpi.launcher.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Waits for the children that a rank has left in its process group. */
final class ProcessGroup {
    private static final Duration POLL = Duration.ofMillis(50);

    // Fields of /proc/PID/stat, counted from the one after the command's name.
    private static final int STATE = 0;
    private static final int GROUP = 2;
    private static final int THREADS = 17;

    private ProcessGroup() {}

    static void awaitEmpty(long group) throws InterruptedException {
        for (long member = anyMember(group); member > 0; member = anyMember(group)) {
            while (isMember(member, group)) {
                Thread.sleep(POLL);
            }
        }
    }

    private static long anyMember(long group) {
        return ProcessHandle.allProcesses()
                .mapToLong(ProcessHandle::pid)
                .filter(process -> isMember(process, group))
                .findAny()
                .orElse(0);
    }

    /** A zombie without other threads counts as gone, since it may have nobody to reap it. */
    private static boolean isMember(long process, long group) {
        try {
            String stat = Files.readString(Path.of("/proc/" + process + "/stat"), ISO_8859_1);
            String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1);
            return fields.length > THREADS
                    && fields[GROUP].equals(Long.toString(group))
                    && !(fields[STATE].equals("Z") && fields[THREADS].equals("1"));
        } catch (IOException gone) {
            return false;
        }
    }
}
