package io.jmpi.compat;

import io.jmpi.runtime.compat.Internals;

/** The runtime's internals, as a constant that the compiler can see through. */
public final class Backstage {
    public static final Internals RUNTIME = Internals.load();

    private Backstage() {}
}
