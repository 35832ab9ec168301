package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_COUNT;

import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.data.TypeSignature;

/** Describes a message that was received or probed, or an access to a file. */
public final class Status {
    private final int source;
    private final int tag;
    private long bytes;
    private boolean cancelled;
    private int index = MPI.UNDEFINED;

    private Status(int source, int tag, long bytes, boolean cancelled) {
        this.source = source;
        this.tag = tag;
        this.bytes = bytes;
        this.cancelled = cancelled;
    }

    /** What MPI calls an empty status. */
    static Status empty() {
        return ofBytes(0);
    }

    static Status ofBytes(long bytes) {
        return new Status(MPI.ANY_SOURCE, MPI.ANY_TAG, bytes, false);
    }

    static Status ofReceive(io.jmpi.Status status, CommHandle handle) {
        return new Status(handle.rankOfSource(status.source()), status.tag(), status.byteSize(), status.isCancelled());
    }

    static Status ofOther(io.jmpi.Status status) {
        return new Status(MPI.ANY_SOURCE, status.tag(), status.byteSize(), status.isCancelled());
    }

    public int getSource() {
        return source;
    }

    public int getTag() {
        return tag;
    }

    /** Always {@link MPI#SUCCESS}, since a call that fails returns no status. */
    public int getError() {
        return MPI.SUCCESS;
    }

    /** Which of an array of requests this is the status of, or {@link MPI#UNDEFINED}. */
    public int getIndex() {
        return index;
    }

    /** How many elements of a type there were, or {@link MPI#UNDEFINED} if that is no whole {@code int}. */
    public int getCount(Datatype datatype) throws MPIException {
        long size;
        try {
            size = Datatype.geometryOf(datatype).size();
        } catch (MpiError e) {
            throw Errors.WORLD.raise(e);
        }
        if (size == 0) {
            return 0;
        }
        return bytes % size == 0 ? narrow(bytes / size) : MPI.UNDEFINED;
    }

    /** How many basic elements there were, or {@link MPI#UNDEFINED} if that is no whole {@code int}. */
    public int getElements(Datatype datatype) throws MPIException {
        return narrow(getElementsX(datatype).getCount());
    }

    public Count getElementsX(Datatype datatype) throws MPIException {
        long elements = Errors.WORLD.call(
                () -> Datatype.geometryOf(datatype).signature().elementsIn(bytes));
        return new Count(elements == TypeSignature.BROKEN ? MPI.UNDEFINED : elements);
    }

    public void setElements(Datatype datatype, int count) throws MPIException {
        setElementsX(datatype, new Count(count));
    }

    public void setElementsX(Datatype datatype, Count count) throws MPIException {
        bytes = Errors.WORLD.call(() -> {
            if (count.getCount() < 0) {
                throw ERR_COUNT.error("a count of " + count.getCount() + " is negative; give 0 or more");
            }
            return Datatype.geometryOf(datatype).signature().lengthOf(count.getCount());
        });
    }

    public boolean isCancelled() throws MPIException {
        return cancelled;
    }

    public void setCancelled(boolean flag) throws MPIException {
        cancelled = flag;
    }

    Status at(int position) {
        index = position;
        return this;
    }

    private static int narrow(long count) {
        return count > Integer.MAX_VALUE ? MPI.UNDEFINED : (int) count;
    }
}
