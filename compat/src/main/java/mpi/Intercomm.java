package mpi;

import io.jmpi.compat.comm.CommHandle;
import org.jspecify.annotations.Nullable;

/**
 * A communicator between two groups of processes. This process belongs to the <em>local</em> group, and the other is
 * the <em>remote</em> group. Ranks in arguments and in statuses are those of the remote group.
 *
 * {@snippet :
 * Intercomm parent = Intercomm.getParent();
 * if (!parent.isNull()) { // This process was started by Intracomm.spawn.
 *     parent.send(new int[] {42}, 1, MPI.INT, 0, 0);
 *     parent.disconnect();
 * }
 * }
 */
public final class Intercomm extends Comm {
    Intercomm(Errors errors) {
        super(errors);
    }

    /**
     * Returns the communicator to the processes that spawned this one ({@code MPI_Comm_get_parent}).
     *
     * @return that communicator, which is a null communicator unless this process was spawned and is still connected
     * @throws MPIException if MPI is not running
     */
    public static Intercomm getParent() throws MPIException {
        return Errors.WORLD.call(() -> Session.current().parent());
    }

    /**
     * Counts the ranks of the remote group ({@code MPI_Comm_remote_size}).
     *
     * @return their number
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public int getRemoteSize() throws MPIException {
        return query(CommHandle::remoteSize);
    }

    /**
     * Returns the processes of the remote group ({@code MPI_Comm_remote_group}).
     *
     * @return a new group, in the order of their ranks
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public Group getRemoteGroup() throws MPIException {
        return query(handle -> new Group(handle.remoteGroup()));
    }

    /**
     * Joins both groups into one communicator ({@code MPI_Intercomm_merge}). All ranks of both groups must make this
     * call.
     *
     * @param high true in the group whose ranks are to come second
     * @return the new communicator
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public Intracomm merge(boolean high) throws MPIException {
        return query(handle -> intracomm(handle.sibling(handle.communicator.split(0, high ? 1 : 0))));
    }

    /**
     * Makes a communicator of the same ranks, whose messages never mix with this one's ({@code MPI_Comm_dup}). It gets
     * the same attributes, topology and error handler. All ranks must make this call.
     *
     * @return the new communicator
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    @Override
    public Intercomm dup() throws MPIException {
        return (Intercomm) super.dup();
    }

    /**
     * Starts to duplicate this communicator, as {@link #dup} does ({@code MPI_Comm_idup}). All ranks must make this
     * call.
     *
     * @return the new communicator. Its {@link #getRequest} says when it is ready, and any call on it waits for that
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    @Override
    public Intercomm iDup() throws MPIException {
        return (Intercomm) super.iDup();
    }

    /**
     * Duplicates this communicator as {@link #dup} does, and gives the copy hints ({@code MPI_Comm_dup_with_info}). All
     * ranks must make this call.
     *
     * @param info hints, which have no effect; may be null
     * @return the new communicator
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    @Override
    public Intercomm dupWithInfo(@Nullable Info info) throws MPIException {
        return (Intercomm) super.dupWithInfo(info);
    }

    /**
     * Duplicates this communicator, as {@link #dup} does. All ranks must make this call.
     *
     * @return the new communicator
     */
    @Override
    public Intercomm clone() {
        return (Intercomm) super.clone();
    }

    @Override
    Comm blank(Errors itsErrors) {
        return new Intercomm(itsErrors);
    }
}
