import org.jspecify.annotations.NullMarked;

/** The matching transport layer: MPI's matching and ordering, the eager and rendezvous protocols, flow control. */
@NullMarked
module io.jmpi.mtl {
    requires static transitive org.jspecify;
    requires transitive io.jmpi.btl;
    requires transitive io.jmpi.ofi;

    exports io.jmpi.mtl to
            io.jmpi;
    exports io.jmpi.mtl.ipc to
            io.jmpi;
    exports io.jmpi.mtl.ofi to
            io.jmpi;
    exports io.jmpi.mtl.progress to
            io.jmpi;
    exports io.jmpi.mtl.rndv to
            io.jmpi;
}
