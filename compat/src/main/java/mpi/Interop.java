package mpi;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.Window;
import java.nio.Buffer;

/**
 * Gives access to the {@code io.jmpi} objects behind this package, so that a program can move to that API one call at a
 * time. This class is jmpi's addition to Open MPI's API. Do not close the objects that it returns: {@code free} and
 * {@link MPI#Finalize} do that.
 *
 * {@snippet :
 * Communicator world = Interop.communicator(MPI.COMM_WORLD);
 * float[] gradients = new float[1000];
 * world.allReduce(MpiBuffer.of(gradients), io.jmpi.Op.AVG);
 * }
 */
public final class Interop {
    private Interop() {}

    /**
     * Returns the job that holds {@link MPI#COMM_WORLD}. The job of a spawned process also holds its parents.
     *
     * @return this process's connection to that job
     * @throws MPIException if MPI is not running
     */
    public static Mpi mpi() throws MPIException {
        return Errors.WORLD.call(() -> Session.universe().home.mpi);
    }

    /**
     * Returns the communicator behind a {@code Comm}. A message may be sent through one API and received through the
     * other, and this package sends as {@link io.jmpi.Datatype#BYTE}. For a collective, all ranks must use the same
     * API.
     *
     * @param comm an intracommunicator
     * @return a communicator with the same ranks in the same order
     * @throws MPIException if {@code comm} is an intercommunicator or has been freed
     */
    public static Communicator communicator(Comm comm) throws MPIException {
        return comm.query(handle -> handle.intraFor("Interop.communicator").communicator);
    }

    /**
     * Returns the window behind a {@code Win}. Its {@link Window#buffer()} is the only way to load and store memory
     * that a {@code Win} has allocated.
     *
     * @param win any window
     * @return a window of bytes
     * @throws MPIException if it has been freed
     */
    public static Window window(Win win) throws MPIException {
        return win.errors.call(win::window);
    }

    /**
     * Tells where a buffer lies in a dynamic window.
     *
     * @param win a dynamic window
     * @param attached the same object that was given to {@link Win#attach}
     * @return the displacement by which other ranks reach the buffer
     * @throws MPIException if the buffer is not attached
     */
    public static int displacement(Win win, Buffer attached) throws MPIException {
        return win.errors.call(() -> Math.toIntExact(win.displacementOf(attached)));
    }
}
