package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_REQUEST;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Pending;
import io.jmpi.compat.data.BufferViewCache;
import java.nio.Buffer;
import java.util.function.BiFunction;
import mpi.Request.StatusMaker;
import org.jspecify.annotations.Nullable;

/**
 * Holds a message that has been found but not yet received, so that no other thread can receive it. Use it to learn a
 * message's length first. After the receive, the object can hold another message.
 *
 * {@snippet :
 * Message message = new Message();
 * Status status = message.mProbe(MPI.ANY_SOURCE, 0, MPI.COMM_WORLD);
 * int[] values = new int[status.getCount(MPI.INT)];
 * message.mRecv(values, values.length, MPI.INT);
 * }
 */
public final class Message {
    private @Nullable Matched matched;

    private record Matched(io.jmpi.Message message, CommHandle handle, Errors errors) {}

    /** Makes an object that holds no message yet. */
    public Message() {}

    /**
     * Tells whether this is {@code MPI_MESSAGE_NULL}.
     *
     * @return true if it holds no message
     */
    public boolean isNull() {
        return matched == null;
    }

    /**
     * Tells whether this is {@code MPI_MESSAGE_NO_PROC}.
     *
     * @return true if the message is from {@link MPI#PROC_NULL}
     */
    public boolean isNoProc() {
        return matched != null && matched.message.status().source() == MPI.PROC_NULL;
    }

    /**
     * Waits for a message, and holds it ({@code MPI_Mprobe}).
     *
     * @param source the rank to receive from, {@link MPI#ANY_SOURCE} or {@link MPI#PROC_NULL}
     * @param tag the tag to accept, or {@link MPI#ANY_TAG}
     * @param comm the communicator on which it is sent
     * @return the message's source, tag and length
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public Status mProbe(int source, int tag, Comm comm) throws MPIException {
        return comm.query(handle ->
                hold(handle.communicator.mprobe(handle.source(source), CommHandle.receiveTag(tag)), handle, comm));
    }

    /**
     * Holds a message that has arrived, without waiting ({@code MPI_Improbe}).
     *
     * @param source the rank to receive from, {@link MPI#ANY_SOURCE} or {@link MPI#PROC_NULL}
     * @param tag the tag to accept, or {@link MPI#ANY_TAG}
     * @param comm the communicator on which it is sent
     * @return the message's source, tag and length, or null if there is no such message
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public @Nullable Status imProbe(int source, int tag, Comm comm) throws MPIException {
        return comm.poll(handle -> handle.communicator
                .improbe(handle.source(source), CommHandle.receiveTag(tag))
                .map(found -> hold(found, handle, comm)));
    }

    /**
     * Receives the message that this object holds ({@code MPI_Mrecv}).
     *
     * @param buf receives the message
     * @param count the most elements that may arrive
     * @param type the datatype of the elements
     * @return the message's source, tag and length
     * @throws MPIException if it holds none, an argument is not valid, or the message does not fit
     */
    public Status mRecv(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return receive(
                buf, count, type, (current, room) -> Status.ofReceive(current.message.recv(room), current.handle));
    }

    /**
     * Starts to receive the message that this object holds ({@code MPI_Imrecv}).
     *
     * @param buf receives the message
     * @param count the most elements that may arrive
     * @param type the datatype of the elements
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if it holds none, or an argument is not valid
     */
    public Request imRecv(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return receive(
                buf,
                count,
                type,
                (current, room) -> new Request(
                        current.errors,
                        StatusMaker.receiving(current.handle),
                        Pending.of(current.message.irecv(room))));
    }

    /**
     * Starts to receive the message that this object holds ({@code MPI_Imrecv}).
     *
     * @param buf receives the message
     * @param count the most elements that may arrive
     * @param type the datatype of the elements
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if it holds none, or an argument is not valid
     */
    public Request imRecv(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return imRecv((Object) buf, count, type);
    }

    private Status hold(io.jmpi.Message message, CommHandle handle, Comm comm) {
        matched = new Matched(message, handle, comm.errors);
        return Status.ofReceive(message.status(), handle);
    }

    private <T> T receive(@Nullable Object buf, int count, Datatype type, BiFunction<Matched, MpiBuffer, T> call)
            throws MPIException {
        Matched current = matched;
        if (current == null) {
            throw Errors.WORLD.raise(ERR_REQUEST.error("this Message holds none; call mProbe or imProbe first"));
        }
        return current.errors.call(() -> {
            MpiBuffer room = BufferViewCache.room(buf, count, Datatype.geometryOf(type));
            matched = null;
            try {
                return call.apply(current, room);
            } catch (Error e) {
                throw current.handle.stopAfter(e);
            }
        });
    }
}
