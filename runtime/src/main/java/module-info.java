import org.jspecify.annotations.NullMarked;

/** MPI-style messaging for the JVM. Only the package {@code io.jmpi} is public. */
@NullMarked
module io.jmpi {
    requires static transitive org.jspecify;
    requires static jdk.incubator.vector;
    requires io.jmpi.mtl;
    requires io.netty.buffer;
    requires io.netty.codec;
    requires io.netty.common;
    requires io.netty.transport;

    exports io.jmpi;
    exports io.jmpi.runtime to
            io.jmpi.launcher;
    exports io.jmpi.runtime.settings to
            io.jmpi.launcher;
    exports io.jmpi.runtime.bootstrap to
            io.jmpi.launcher;
}
