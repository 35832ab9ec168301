import org.jspecify.annotations.NullMarked;

/** Device memory, behind one interface for all vendors. It is no public API. */
@NullMarked
module io.jmpi.accelerator {
    requires static transitive org.jspecify;
    requires transitive io.jmpi.sys;

    exports io.jmpi.accelerator to
            io.jmpi.ofi,
            io.jmpi.btl,
            io.jmpi.mtl,
            io.jmpi;
    exports io.jmpi.accelerator.nccl to
            io.jmpi;
    exports io.jmpi.accelerator.select to
            io.jmpi;
}
