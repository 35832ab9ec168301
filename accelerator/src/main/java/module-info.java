import org.jspecify.annotations.NullMarked;

/** Device memory, behind one interface for all vendors. It is no public API. */
@NullMarked
module io.jmpi.accelerator {
    requires static transitive org.jspecify;

    exports io.jmpi.accelerator to
            io.jmpi,
            io.jmpi.btl,
            io.jmpi.launcher,
            io.jmpi.mtl,
            io.jmpi.ofi;
}
