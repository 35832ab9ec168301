package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_COUNT;

import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.data.TypeSignature;

/**
 * Describes a message that was received or probed, or an access to a file.
 *
 * {@snippet :
 * int[] values = new int[100];
 * Status status = MPI.COMM_WORLD.recv(values, 100, MPI.INT, MPI.ANY_SOURCE, MPI.ANY_TAG);
 * System.out.println(status.getCount(MPI.INT) + " values from rank " + status.getSource());
 * }
 */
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

    /**
     * Tells who sent the message ({@code MPI_SOURCE}).
     *
     * @return the sender's rank, or {@link MPI#ANY_SOURCE} if the operation was not a receive or a probe
     */
    public int getSource() {
        return source;
    }

    /**
     * Returns the message's tag ({@code MPI_TAG}).
     *
     * @return the tag that the sender gave
     */
    public int getTag() {
        return tag;
    }

    /**
     * Returns the operation's error code ({@code MPI_ERROR}).
     *
     * @return always {@link MPI#SUCCESS}, since a call that fails returns no status
     */
    public int getError() {
        return MPI.SUCCESS;
    }

    /**
     * Tells which of an array of requests this status belongs to.
     *
     * @return the index, or {@link MPI#UNDEFINED} if there is none
     */
    public int getIndex() {
        return index;
    }

    /**
     * Counts the elements that were transferred ({@code MPI_Get_count}).
     *
     * @param datatype the datatype that was received or accessed
     * @return their number, or {@link MPI#UNDEFINED} if that is not a whole number or does not fit an {@code int}
     * @throws MPIException if the datatype is null or has been freed
     */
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

    /**
     * Counts the basic values, such as ints, within the elements that were transferred ({@code MPI_Get_elements}).
     *
     * @param datatype the datatype that was received or accessed
     * @return their number, or {@link MPI#UNDEFINED} if that is not a whole number or does not fit an {@code int}
     * @throws MPIException if the datatype is null or has been freed
     */
    public int getElements(Datatype datatype) throws MPIException {
        return narrow(getElementsX(datatype).getCount());
    }

    /**
     * Counts the basic values like {@link #getElements}, as a 64-bit number ({@code MPI_Get_elements_x}).
     *
     * @param datatype the datatype that was received or accessed
     * @return their number, or {@link MPI#UNDEFINED} if that is not a whole number
     * @throws MPIException if the datatype is null or has been freed
     */
    public Count getElementsX(Datatype datatype) throws MPIException {
        long elements = Errors.WORLD.call(
                () -> Datatype.geometryOf(datatype).signature().elementsIn(bytes));
        return new Count(elements == TypeSignature.BROKEN ? MPI.UNDEFINED : elements);
    }

    /**
     * Changes the number of basic values that this status reports ({@code MPI_Status_set_elements}).
     *
     * @param datatype the datatype that was received or accessed
     * @param count the new number; 0 or more
     * @throws MPIException if the count is negative, or the datatype is null or has been freed
     */
    public void setElements(Datatype datatype, int count) throws MPIException {
        setElementsX(datatype, new Count(count));
    }

    /**
     * Changes the number of basic values like {@link #setElements}, to a 64-bit number
     * ({@code MPI_Status_set_elements_x}).
     *
     * @param datatype the datatype that was received or accessed
     * @param count the new number; 0 or more
     * @throws MPIException if the count is negative, or the datatype is null or has been freed
     */
    public void setElementsX(Datatype datatype, Count count) throws MPIException {
        bytes = Errors.WORLD.call(() -> {
            if (count.getCount() < 0) {
                throw ERR_COUNT.error("a count of " + count.getCount() + " is negative; give 0 or more");
            }
            return Datatype.geometryOf(datatype).signature().lengthOf(count.getCount());
        });
    }

    /**
     * Tells whether {@link Request#cancel} withdrew the operation ({@code MPI_Test_cancelled}).
     *
     * @return true if it did
     * @throws MPIException never; Open MPI's API declares it
     */
    public boolean isCancelled() throws MPIException {
        return cancelled;
    }

    /**
     * Changes what {@link #isCancelled} reports ({@code MPI_Status_set_cancelled}).
     *
     * @param flag the new answer
     * @throws MPIException never; Open MPI's API declares it
     */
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
