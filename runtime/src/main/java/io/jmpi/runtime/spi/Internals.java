package io.jmpi.runtime.spi;

import io.jmpi.Request;

/** The form of {@link RuntimeAccess} that the package {@code mpi} still uses. */
public interface Internals extends RuntimeAccess {
    static Internals load() {
        return (Internals) RUNTIME;
    }

    void settle(Request request);
}
