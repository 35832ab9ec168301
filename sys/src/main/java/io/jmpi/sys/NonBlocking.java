package io.jmpi.sys;

import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Checks that no thread does slow work while it holds a rank's lock. Each method returns true or throws, and is called
 * in an {@code assert} statement, so the check costs nothing unless assertions are enabled, as they are in the tests.
 */
public final class NonBlocking {
    private static final Set<Lock> LOCKS = Collections.newSetFromMap(new WeakHashMap<>());

    /** A lock whose holder must not block. */
    public interface Lock {
        boolean forbidsBlocking(Thread thread);
    }

    private NonBlocking() {}

    public static synchronized boolean watch(Lock lock) {
        LOCKS.add(lock);
        return true;
    }

    /** Comes before anything that may take long, such as {@code "waiting for a stream"}. */
    public static synchronized boolean mayBlock(String activity) {
        for (Lock lock : LOCKS) {
            if (lock.forbidsBlocking(Thread.currentThread())) {
                throw new AssertionError(activity + " under a rank's lock");
            }
        }
        return true;
    }
}
