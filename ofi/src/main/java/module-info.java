import org.jspecify.annotations.NullMarked;

/** The binding to libfabric, shared by the transports. It is no public API. */
@NullMarked
module io.jmpi.ofi {
    requires static transitive org.jspecify;
    requires transitive io.jmpi.accelerator;

    exports io.jmpi.ofi to
            io.jmpi.btl,
            io.jmpi.mtl,
            io.jmpi,
            io.jmpi.launcher;
    exports io.jmpi.ofi.abi to
            io.jmpi.btl,
            io.jmpi,
            io.jmpi.launcher;
    exports io.jmpi.ofi.mr to
            io.jmpi.btl,
            io.jmpi.mtl,
            io.jmpi;
    exports io.jmpi.ofi.provider to
            io.jmpi.btl,
            io.jmpi,
            io.jmpi.launcher;
}
