import org.jspecify.annotations.NullMarked;

/**
 * Message passing for parallel programs on the JVM, in the style of MPI. Start with the package {@link io.jmpi}, which
 * explains the terms. The package {@link io.jmpi.train} builds distributed training on it. All other packages are
 * internal, and may change in any release.
 */
@NullMarked
module io.jmpi {
    requires static transitive org.jspecify;
    requires static jdk.incubator.vector;
    requires static jdk.jfr;
    requires static jdk.management;
    requires io.jmpi.mtl;
    // The jar holds its own copy of Netty, which needs this.
    requires java.logging;
    requires static io.netty.buffer;
    requires static io.netty.codec;
    requires static io.netty.common;
    requires static io.netty.transport;

    exports io.jmpi;
    exports io.jmpi.train;
    exports io.jmpi.runtime.bootstrap.protocol to
            io.jmpi.compat,
            io.jmpi.launcher;
    exports io.jmpi.runtime.bootstrap.scheduler to
            io.jmpi.launcher;
    exports io.jmpi.runtime.bootstrap.server to
            io.jmpi.launcher;
    exports io.jmpi.runtime.comm to
            io.jmpi.compat;
    exports io.jmpi.runtime.datatype to
            io.jmpi.compat;
    exports io.jmpi.runtime.diagnosis to
            io.jmpi.launcher;
    exports io.jmpi.runtime.file to
            io.jmpi.compat;
    exports io.jmpi.runtime.info to
            io.jmpi.launcher;
    exports io.jmpi.runtime.jvm to
            io.jmpi.compat,
            io.jmpi.launcher;
    exports io.jmpi.runtime.settings to
            io.jmpi.launcher;
    exports io.jmpi.runtime.spi to
            io.jmpi.compat;
    exports io.jmpi.runtime.trace to
            io.jmpi.launcher;
    exports io.jmpi.runtime.window to
            io.jmpi.compat;
}
