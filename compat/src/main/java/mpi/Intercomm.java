package mpi;

import io.jmpi.compat.comm.CommHandle;
import org.jspecify.annotations.Nullable;

/** A communicator between two groups. Ranks in arguments and in statuses are those of the remote group. */
public final class Intercomm extends Comm {
    Intercomm(Errors errors) {
        super(errors);
    }

    /**
     * {@code MPI_Comm_get_parent}. It is a null communicator unless this process was spawned and is still connected.
     */
    public static Intercomm getParent() throws MPIException {
        return Errors.WORLD.call(() -> Session.current().parent());
    }

    public int getRemoteSize() throws MPIException {
        return query(CommHandle::remoteSize);
    }

    public Group getRemoteGroup() throws MPIException {
        return query(handle -> new Group(handle.remoteGroup()));
    }

    /** {@code MPI_Intercomm_merge}. The group that is {@code high} comes second. */
    public Intracomm merge(boolean high) throws MPIException {
        return query(handle -> intracomm(handle.sibling(handle.communicator.split(0, high ? 1 : 0))));
    }

    @Override
    public Intercomm dup() throws MPIException {
        return (Intercomm) super.dup();
    }

    @Override
    public Intercomm iDup() throws MPIException {
        return (Intercomm) super.iDup();
    }

    @Override
    public Intercomm dupWithInfo(@Nullable Info info) throws MPIException {
        return (Intercomm) super.dupWithInfo(info);
    }

    @Override
    public Intercomm clone() {
        return (Intercomm) super.clone();
    }

    @Override
    Comm blank(Errors itsErrors) {
        return new Intercomm(itsErrors);
    }
}
