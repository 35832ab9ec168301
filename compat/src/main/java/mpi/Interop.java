package mpi;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.Window;
import java.nio.Buffer;

/**
 * Leads from this package to the {@code io.jmpi} objects underneath, so that a program can move over call by call. It
 * is jmpi's addition to Open MPI's API. Do not close the objects that it returns: {@code free} and {@link
 * MPI#Finalize} do that.
 */
public final class Interop {
    private Interop() {}

    /** The job that holds {@link MPI#COMM_WORLD}. That of a spawned process also holds its parents. */
    public static Mpi mpi() throws MPIException {
        return Errors.WORLD.call(() -> Session.universe().home.mpi);
    }

    /**
     * The same ranks in the same order. A message may be sent through one API and received through the other. This
     * package sends as {@link io.jmpi.Datatype#BYTE}. For a collective, all ranks must use the same API.
     *
     * @throws MPIException for an intercommunicator
     */
    public static Communicator communicator(Comm comm) throws MPIException {
        return comm.query(handle -> handle.intraFor("Interop.communicator").communicator);
    }

    /**
     * A window of bytes. Its {@link Window#buffer()} is the only way to load and store memory that a {@code Win} has
     * allocated.
     */
    public static Window window(Win win) throws MPIException {
        return win.errors.call(win::window);
    }

    /** The displacement by which other ranks reach a buffer that is attached to a dynamic window. */
    public static int displacement(Win win, Buffer attached) throws MPIException {
        return win.errors.call(() -> Math.toIntExact(win.displacementOf(attached)));
    }
}
