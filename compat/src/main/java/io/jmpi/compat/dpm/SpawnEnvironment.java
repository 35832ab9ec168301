package io.jmpi.compat.dpm;

import static mpi.MPI.ERR_SPAWN;

import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.ProcessId;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * What a spawned process is told, through its environment.
 *
 * @param parents how many ranks of the joint job come before the spawned ones
 * @param root the one of them that started this process
 * @param applicationNumber which of the commands this process runs
 */
record SpawnEnvironment(String ticket, int parents, int root, long rootPid, ProcessId self, int applicationNumber) {
    static final String VARIABLE = "JMPI_SPAWNED_AS";

    private static final int FIELDS = 7;
    private static final long WATCH_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    static @Nullable SpawnEnvironment ofThisProcess() {
        String text = System.getenv(VARIABLE);
        // A launcher that a spawned process has started passes the variable on, along with a job of its own.
        if (text == null || System.getenv(SpawnCommand.LAUNCHER_TICKET) != null) {
            return null;
        }
        String[] fields = text.split(" ", FIELDS);
        if (fields.length != FIELDS) {
            throw new MpiError(ERR_SPAWN, VARIABLE + " is damaged; it is for spawn alone to set");
        }
        return new SpawnEnvironment(
                fields[0],
                Integer.parseInt(fields[1]),
                Integer.parseInt(fields[2]),
                Long.parseLong(fields[3]),
                new ProcessId(Long.parseLong(fields[4]), Integer.parseInt(fields[5])),
                Integer.parseInt(fields[6]));
    }

    /** Holds the job's secret. */
    String encode() {
        return ticket + " " + parents + " " + root + " " + rootPid + " " + self.world() + " " + self.rank() + " "
                + applicationNumber;
    }

    /** The root outlives its children unless it is killed, and then there may be no launcher to end them. */
    void dieWithParent() {
        Optional<ProcessHandle> parent = ProcessHandle.of(rootPid);
        Thread.ofPlatform().name("jmpi-parent-watch").daemon().start(() -> {
            while (isRunning(parent)) {
                LockSupport.parkNanos(WATCH_NANOS);
                var _ = Thread.interrupted();
            }
            Runtime.getRuntime().halt(1);
        });
    }

    private static boolean isRunning(Optional<ProcessHandle> parent) {
        try {
            // A parent that nobody has reaped is still alive, but no longer has a command line.
            return parent.filter(ProcessHandle::isAlive)
                    .flatMap(process -> process.info().command())
                    .isPresent();
        } catch (OutOfMemoryError askedAgainLater) {
            return true;
        }
    }

    @Override
    public String toString() {
        return "the birth of " + self;
    }
}
