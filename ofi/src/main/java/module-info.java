import org.jspecify.annotations.NullMarked;

/** The binding to libfabric, shared by the transports. It is no public API. */
@NullMarked
module io.jmpi.ofi {
    requires static transitive org.jspecify;
    requires transitive io.jmpi.accelerator;

    exports io.jmpi.ofi to
            io.jmpi,
            io.jmpi.btl,
            io.jmpi.launcher,
            io.jmpi.mtl;
}
