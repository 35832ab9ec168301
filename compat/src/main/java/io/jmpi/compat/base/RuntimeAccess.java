package io.jmpi.compat.base;

import io.jmpi.runtime.spi.Internals;

/** The runtime's internals, as a constant that the compiler can see through. */
public final class RuntimeAccess {
    public static final Internals RUNTIME = Internals.load();

    private RuntimeAccess() {}
}
