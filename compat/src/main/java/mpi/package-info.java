/**
 * Open MPI's Java API, on jmpi. Start with {@link mpi.MPI}. The classes here apply the error handlers, and leave the
 * work to the internal packages under {@code io.jmpi.compat}.
 */
package mpi;
