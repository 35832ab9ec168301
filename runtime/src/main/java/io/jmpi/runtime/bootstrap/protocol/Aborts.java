package io.jmpi.runtime.bootstrap.protocol;

/** The message and the exit code of an abort, which are the same under every launcher. */
public final class Aborts {
    private Aborts() {}

    /** {@code rank} is as in "rank 3". */
    public static String describe(String rank, int code, String reason) {
        return rank + " aborted the job with code " + code + (reason.isEmpty() ? "" : ": " + reason);
    }

    /** An exit code keeps 8 bits, and an aborted job must not pass for a success. */
    public static int exitCodeOf(int code) {
        return (code & 0xff) == 0 ? 1 : code & 0xff;
    }
}
