/**
 * Open MPI's Java API, running on jmpi. Programs that were written for Open MPI run on it without recompiling. For a
 * new program, the package {@link io.jmpi} is easier, and {@link mpi.Interop} lets one program use both.
 *
 * <p>MPI is a standard for programs that consist of several processes. Every process runs the same code, between
 * {@link mpi.MPI#Init} and {@link mpi.MPI#Finalize}. A <em>communicator</em>, or {@link mpi.Comm}, is a group of these
 * processes, in which each has a number that is called its <em>rank</em>. {@link mpi.MPI#COMM_WORLD} holds them all.
 *
 * <p>Ranks send each other messages, or take part in a <em>collective</em>, which is a call that all ranks of a
 * communicator make in the same order. A {@link mpi.Datatype} says what a buffer holds, an {@link mpi.Op} says how
 * values are combined, and a {@link mpi.Status} describes a received message. A <em>nonblocking</em> call only starts
 * its work, and returns a {@link mpi.Request} to wait for.
 *
 * <p>{@link mpi.Intracomm} divides a communicator, or arranges its ranks as a grid ({@link mpi.CartComm}) or a graph
 * ({@link mpi.GraphComm}). An {@link mpi.Intercomm} connects two groups. A {@link mpi.Win} lets ranks read and write
 * each other's memory, and a {@link mpi.File} lets them share one file.
 *
 * <p>By default an error ends the whole job, except an error of a file. A call throws the {@link mpi.MPIException} that
 * it declares only if its {@link mpi.Errhandler} is {@link mpi.MPI#ERRORS_RETURN}, or if MPI is not running.
 */
package mpi;
