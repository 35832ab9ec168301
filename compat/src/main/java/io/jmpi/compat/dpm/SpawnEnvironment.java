package io.jmpi.compat.dpm;

import static io.jmpi.compat.base.ErrorClass.ERR_SPAWN;

import io.jmpi.compat.comm.ProcessId;
import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import java.util.HexFormat;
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

    private static final long WATCH_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    static @Nullable SpawnEnvironment ofThisProcess() {
        String text = System.getenv(VARIABLE);
        // A launcher that a spawned process has started passes the variable on, along with a job of its own.
        if (text == null || System.getenv(SpawnCommand.LAUNCHER_TICKET) != null) {
            return null;
        }
        try {
            FieldReader in = new FieldReader(HexFormat.of().parseHex(text));
            return new SpawnEnvironment(
                    in.getString(),
                    in.getInt(),
                    in.getInt(),
                    in.getLong(),
                    new ProcessId(in.getLong(), in.getInt()),
                    in.getInt());
        } catch (IllegalArgumentException mayQuoteTheSecret) {
            throw ERR_SPAWN.error(VARIABLE + " is damaged; it is for spawn alone to set");
        }
    }

    /** The result holds the job's secret. */
    String encode() {
        FieldWriter out =
                new FieldWriter().putString(ticket).putInt(parents).putInt(root).putLong(rootPid);
        out.putLong(self.world()).putInt(self.rank()).putInt(applicationNumber);
        return HexFormat.of().formatHex(out.toByteArray());
    }

    /** Ends this process if the root is killed, since there may be no launcher to do that. */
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

    /** Leaves out the ticket, which is a secret. */
    @Override
    public String toString() {
        return "the spawn environment of " + self;
    }
}
