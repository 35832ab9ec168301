package io.jmpi.sys;

/**
 * Checks that no thread does slow work while it holds a rank's lock. Each method returns true or throws, and is called
 * in an {@code assert} statement, so the check costs nothing unless assertions are enabled, as they are in the tests.
 */
public final class NonBlocking {
    private static final ThreadLocal<int[]> DEPTH = ThreadLocal.withInitial(() -> new int[1]);

    private NonBlocking() {}

    /** Notes that the calling thread has taken a rank's lock. */
    public static boolean enter() {
        DEPTH.get()[0]++;
        return true;
    }

    /** Notes that the calling thread has released a rank's lock. */
    public static boolean exit() {
        DEPTH.get()[0]--;
        return true;
    }

    /** Comes before anything that may take long, such as {@code "waiting for a stream"}. */
    public static boolean mayBlock(String activity) {
        if (DEPTH.get()[0] > 0) {
            throw new AssertionError(activity + " under a rank's lock");
        }
        return true;
    }
}
