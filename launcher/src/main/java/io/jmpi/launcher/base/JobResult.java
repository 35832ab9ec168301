package io.jmpi.launcher.base;

import io.jmpi.runtime.bootstrap.protocol.Aborts;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;

/**
 * How a job ended.
 *
 * @param message one line for the user, or empty
 * @param trace the stack trace of the exception that ended the job, or empty
 */
public record JobResult(int exitCode, String message, String trace) {
    public static final JobResult SUCCESS = new JobResult(0, "", "");

    /** The launcher exits with the signal's own code instead of this one. */
    public static final JobResult SIGNALLED = new JobResult(1, "got a signal, and ended all ranks", "");

    /** Made in advance, for when the heap has no room for a better one. */
    public static final JobResult LAUNCHER_OUT_OF_MEMORY = new JobResult(1, "the launcher ran out of memory", "");

    /** As quiet as a program that SIGPIPE ends, and with the same code. */
    public static final JobResult BROKEN_PIPE = new JobResult(141, "", "");

    /** That of the command {@code timeout}. */
    private static final int TIMEOUT_CODE = 124;

    private static final int SIGNAL_BASE = 128;

    private static final Map<Integer, String> SIGNALS = Map.of(
            1, "HUP",
            2, "INT",
            4, "ILL",
            6, "ABRT (look for an hs_err_pid file)",
            7, "BUS",
            9, "KILL (the kernel sends it when memory runs out)",
            10, "USR1",
            11, "SEGV",
            12, "USR2",
            15, "TERM");

    public static JobResult failure(String message) {
        return new JobResult(1, message, "");
    }

    public static JobResult timedOut(Duration timeout) {
        return new JobResult(TIMEOUT_CODE, "the job timed out after " + seconds(timeout) + " s (--timeout)", "");
    }

    /** As the user would write it in an option. */
    public static String seconds(Duration time) {
        return BigDecimal.valueOf(time.toMillis(), 3).stripTrailingZeros().toPlainString();
    }

    public boolean isTimeout() {
        return exitCode == TIMEOUT_CODE && message.endsWith("(--timeout)");
    }

    public static JobResult threw(String rank, Crash crash) {
        return crash.trace().isEmpty()
                ? new JobResult(LaunchException.EXIT_CODE, rank + " " + crash.summary(), "")
                : new JobResult(1, rank + " threw " + crash.summary(), crash.trace());
    }

    public static JobResult aborted(String rank, int code, String reason) {
        return new JobResult(Aborts.exitCodeOf(code), Aborts.describe(rank, code, reason), "");
    }

    /** Java reports death by a signal as 128 plus its number, which a program could also pass to exit. */
    public static JobResult exited(String rank, int status) {
        String signal = SIGNALS.get(status - SIGNAL_BASE);
        String message = rank + " exited with code " + status;
        return new JobResult(status, signal == null ? message : message + ", as if killed by signal " + signal, "");
    }
}
