import org.jspecify.annotations.NullMarked;

/** Open MPI's Java API on jmpi. Only the package {@code mpi} is public. */
@NullMarked
module io.jmpi.compat {
    requires transitive io.jmpi;
    requires io.jmpi.sys;

    exports mpi;
}
