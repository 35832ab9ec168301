import org.jspecify.annotations.NullMarked;

/** Calls into C and Linux, and the plumbing that all other modules share. It is no public API. */
@NullMarked
module io.jmpi.sys {
    requires static transitive org.jspecify;

    exports io.jmpi.sys to
            io.jmpi.accelerator,
            io.jmpi.ofi,
            io.jmpi.btl,
            io.jmpi.mtl,
            io.jmpi,
            io.jmpi.compat,
            io.jmpi.launcher;
}
