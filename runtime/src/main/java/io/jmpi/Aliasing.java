package io.jmpi;

/** To be deleted once its callers pass a BufferRef to the class of the same name in runtime.datatype. */
final class Aliasing {
    private Aliasing() {}

    static boolean overlap(MpiBuffer one, MpiBuffer other) {
        return io.jmpi.runtime.datatype.Aliasing.overlap(one.ref, other.ref);
    }
}
