package io.jmpi.launcher.placement;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A kind of object in a host's topology, from the largest to the smallest. */
public enum Level {
    NODE,
    SOCKET,
    NUMA,
    L3CACHE,
    L2CACHE,
    L1CACHE,
    CORE,
    HWTHREAD;

    /** For messages. */
    static final String NAMES = "hwthread, core, l1cache, l2cache, l3cache, numa, socket";

    /** The level that Open MPI or MPICH means by this word in lower case, or null. */
    static @Nullable Level named(String word) {
        return switch (word) {
            case "node" -> NODE;
            case "socket", "package" -> SOCKET;
            case "numa" -> NUMA;
            case "l3cache", "l3" -> L3CACHE;
            case "l2cache", "l2" -> L2CACHE;
            case "l1cache", "l1" -> L1CACHE;
            case "core" -> CORE;
            case "hwthread" -> HWTHREAD;
            default -> null;
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
