package io.jmpi.btl.memory;

/**
 * Turns the JVM's two ways of stopping an access to memory into one ordinary exception. Use it like this:
 *
 * {@snippet :
 * boolean interrupted = Thread.currentThread().isInterrupted();
 * try {
 *     MemorySegment.copy(segment, 0, other, 0, length);
 *     memory.checkFaults(length);
 * } catch (IllegalStateException | InternalError stopped) {
 *     throw AccessFaults.translate(stopped, interrupted);
 * }
 * }
 */
public final class AccessFaults {
    private AccessFaults() {}

    /**
     * Returns the exception for an access that met a closed arena or the end of a mapped file. When an arena is closed
     * during an access, the JVM also interrupts the accessing thread. This clears that interrupt. It cannot tell
     * it from one that the program makes during that same access.
     *
     * @param wasInterrupted whether the thread was interrupted before the access began
     */
    public static IllegalStateException translate(Throwable stopped, boolean wasInterrupted) {
        if (stopped instanceof IllegalStateException closed) {
            if (!isFromTheJvm(closed)) {
                return closed;
            }
            if (!wasInterrupted) {
                var _ = Thread.interrupted();
            }
            // A caller further out may translate this again, and must not clear an interrupt that has come since.
            return new IllegalStateException(closed.getMessage(), closed);
        }
        return new IllegalStateException(
                "the buffer's mapped file was cut short; keep its length until the call is done", stopped);
    }

    private static boolean isFromTheJvm(IllegalStateException thrown) {
        StackTraceElement[] stack = thrown.getStackTrace();
        return stack.length == 0 || stack[0].getClassName().startsWith("jdk.internal.");
    }

    /**
     * Throws the {@link InternalError} of an earlier access beyond the end of a mapped file. HotSpot skips such an
     * access, and throws only when the thread next returns from the JVM's own code, which compiled code may not do for
     * a long time. {@link Thread#holdsLock} is a short call into the JVM that no compiler replaces.
     */
    static void deliverPending() {
        var _ = Thread.holdsLock(AccessFaults.class);
    }
}
