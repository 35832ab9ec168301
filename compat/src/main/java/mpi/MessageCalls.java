package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_TRUNCATE;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Pending;
import io.jmpi.compat.comm.StandardSends;
import io.jmpi.compat.data.BufferViewCache;
import io.jmpi.compat.data.TypeGeometry;
import io.jmpi.compat.data.ZeroMessages;
import mpi.Request.StatusMaker;
import org.jspecify.annotations.Nullable;

/** The point-to-point calls of {@link Comm}. Ready mode is standard mode, as MPI allows. */
abstract class MessageCalls extends CommState {
    MessageCalls(Errors errors) {
        super(errors);
    }

    /**
     * Sends a message, and returns when the buffer may be used again ({@code MPI_Send}). A message of up to 64 KiB is
     * copied if need be, so its send does not wait for the receive.
     *
     * @param buf the values to send
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param dest the rank to send to, or {@link MPI#PROC_NULL}
     * @param tag labels the message; 0 or more
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public void send(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        // This call, recv and sendRecv set the latency, and so avoid the lambda that the other calls use.
        try {
            CommHandle handle = handle();
            TypeGeometry geometry = Datatype.geometryOf(type);
            MpiBuffer message = dest != MPI.PROC_NULL && ZeroMessages.applyTo(buf, geometry)
                    ? ZeroMessages.message(buf, count, geometry)
                    : message(dest, buf, count, type);
            StandardSends.send(handle, message, handle.destination(dest), CommHandle.sendTag(tag));
        } catch (RuntimeException e) {
            throw errors.raise(e);
        }
    }

    /**
     * Waits for a message, and receives it ({@code MPI_Recv}).
     *
     * @param buf receives the message
     * @param count the most elements that may arrive
     * @param type the datatype of the elements
     * @param source the rank to receive from, {@link MPI#ANY_SOURCE} or {@link MPI#PROC_NULL}
     * @param tag the tag to accept, or {@link MPI#ANY_TAG}
     * @return the message's source, tag and length
     * @throws MPIException if an argument is not valid, the message does not fit, or communication fails
     */
    public Status recv(@Nullable Object buf, int count, Datatype type, int source, int tag) throws MPIException {
        try {
            CommHandle handle = handle();
            TypeGeometry geometry = Datatype.geometryOf(type);
            boolean onlyZeros = source != MPI.PROC_NULL && ZeroMessages.applyTo(buf, geometry);
            MpiBuffer room = onlyZeros ? ZeroMessages.room(buf, count, geometry) : room(source, buf, count, type);
            io.jmpi.Status status = handle.communicator.recv(room, handle.source(source), CommHandle.receiveTag(tag));
            if (onlyZeros) {
                ZeroMessages.check(buf, status.byteSize(), geometry);
            }
            return Status.ofReceive(status, handle);
        } catch (RuntimeException e) {
            throw errors.raise(e);
        }
    }

    /**
     * Copies a message and sends the copy, without waiting for the receive ({@code MPI_Bsend}). A message of over 4 KiB
     * must fit the buffer that was given to {@link MPI#attachBuffer}.
     *
     * @param buf the values to send
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param dest the rank to send to, or {@link MPI#PROC_NULL}
     * @param tag labels the message; 0 or more
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public void bSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        run(handle -> sendBuffered(
                handle, message(dest, buf, count, type), handle.destination(dest), CommHandle.sendTag(tag)));
    }

    /**
     * Sends a message, and waits until the other rank has started to receive it ({@code MPI_Ssend}).
     *
     * @param buf the values to send
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param dest the rank to send to, or {@link MPI#PROC_NULL}
     * @param tag labels the message; 0 or more
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public void sSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        run(handle -> handle.communicator.ssend(
                message(dest, buf, count, type), handle.destination(dest), CommHandle.sendTag(tag)));
    }

    /**
     * Sends a message whose receive has been started already ({@code MPI_Rsend}). In jmpi it is the same as
     * {@code send}.
     *
     * @param buf the values to send
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param dest the rank to send to, or {@link MPI#PROC_NULL}
     * @param tag labels the message; 0 or more
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public void rSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        send(buf, count, type, dest, tag);
    }

    /**
     * Sends one message and receives another at the same time ({@code MPI_Sendrecv}). Ranks that all send to each other
     * with this call cannot block each other.
     *
     * @param sendbuf this rank's values
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param dest the rank to send to, or {@link MPI#PROC_NULL}
     * @param sendtag labels the message that is sent; 0 or more
     * @param recvbuf receives the values
     * @param recvcount the most elements that may arrive
     * @param recvtype the datatype of the elements that are received
     * @param source the rank to receive from, {@link MPI#ANY_SOURCE} or {@link MPI#PROC_NULL}
     * @param recvtag the tag to accept, or {@link MPI#ANY_TAG}
     * @return the received message's source, tag and length
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public Status sendRecv(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            int dest,
            int sendtag,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype,
            int source,
            int recvtag)
            throws MPIException {
        try {
            CommHandle handle = handle();
            return Status.ofReceive(
                    StandardSends.sendAndReceive(
                            handle,
                            message(dest, sendbuf, sendcount, sendtype),
                            handle.destination(dest),
                            CommHandle.sendTag(sendtag),
                            room(source, recvbuf, recvcount, recvtype),
                            handle.source(source),
                            CommHandle.receiveTag(recvtag)),
                    handle);
        } catch (RuntimeException e) {
            throw errors.raise(e);
        }
    }

    /**
     * Sends the contents of a buffer, and receives a message into the same buffer ({@code MPI_Sendrecv_replace}).
     *
     * @param buf the values to send, which the received ones replace
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param dest the rank to send to, or {@link MPI#PROC_NULL}
     * @param sendtag labels the message that is sent; 0 or more
     * @param source the rank to receive from, {@link MPI#ANY_SOURCE} or {@link MPI#PROC_NULL}
     * @param recvtag the tag to accept, or {@link MPI#ANY_TAG}
     * @return the received message's source, tag and length
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public Status sendRecvReplace(
            @Nullable Object buf, int count, Datatype type, int dest, int sendtag, int source, int recvtag)
            throws MPIException {
        return sendRecv(buf, count, type, dest, sendtag, buf, count, type, source, recvtag);
    }

    /**
     * Starts to send a message, as {@code send} does ({@code MPI_Isend}).
     *
     * @param buf the values to send
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param dest the rank to send to, or {@link MPI#PROC_NULL}
     * @param tag labels the message; 0 or more
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public Request iSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return startSend(StandardSends::start, buf, count, type, dest, tag);
    }

    /**
     * Starts to send a copy of a message, as {@code bSend} does ({@code MPI_Ibsend}).
     *
     * @param buf the values to send
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param dest the rank to send to, or {@link MPI#PROC_NULL}
     * @param tag labels the message; 0 or more
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public Request ibSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return startSend(MessageCalls::sendBuffered, buf, count, type, dest, tag);
    }

    /**
     * Starts a send that is complete only once the other rank has started to receive it ({@code MPI_Issend}).
     *
     * @param buf the values to send
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param dest the rank to send to, or {@link MPI#PROC_NULL}
     * @param tag labels the message; 0 or more
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public Request isSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return startSend(MessageCalls::sendSynchronous, buf, count, type, dest, tag);
    }

    /**
     * Starts to send a message whose receive has been started already ({@code MPI_Irsend}). In jmpi it is the same as
     * {@code iSend}.
     *
     * @param buf the values to send
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param dest the rank to send to, or {@link MPI#PROC_NULL}
     * @param tag labels the message; 0 or more
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public Request irSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return iSend(buf, count, type, dest, tag);
    }

    /**
     * Starts to receive a message ({@code MPI_Irecv}).
     *
     * @param buf receives the message
     * @param count the most elements that may arrive
     * @param type the datatype of the elements
     * @param source the rank to receive from, {@link MPI#ANY_SOURCE} or {@link MPI#PROC_NULL}
     * @param tag the tag to accept, or {@link MPI#ANY_TAG}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public Request iRecv(@Nullable Object buf, int count, Datatype type, int source, int tag) throws MPIException {
        return start(
                StatusMaker::receiving,
                handle -> Pending.of(handle.communicator.irecv(
                        room(source, buf, count, type), handle.source(source), CommHandle.receiveTag(tag))));
    }

    /**
     * Prepares a {@code send} that can be started many times ({@code MPI_Send_init}).
     *
     * @param buf the values to send
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param dest the rank to send to, or {@link MPI#PROC_NULL}
     * @param tag labels the message; 0 or more
     * @return an inactive request, which {@link Prequest#start} starts
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public Prequest sendInit(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return prepareSend(StandardSends::start, buf, count, type, dest, tag);
    }

    /**
     * Prepares a {@code bSend} that can be started many times ({@code MPI_Bsend_init}).
     *
     * @param buf the values to send
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param dest the rank to send to, or {@link MPI#PROC_NULL}
     * @param tag labels the message; 0 or more
     * @return an inactive request, which {@link Prequest#start} starts
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public Prequest bSendInit(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return prepareSend(MessageCalls::sendBuffered, buf, count, type, dest, tag);
    }

    /**
     * Prepares an {@code sSend} that can be started many times ({@code MPI_Ssend_init}).
     *
     * @param buf the values to send
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param dest the rank to send to, or {@link MPI#PROC_NULL}
     * @param tag labels the message; 0 or more
     * @return an inactive request, which {@link Prequest#start} starts
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public Prequest sSendInit(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return prepareSend(MessageCalls::sendSynchronous, buf, count, type, dest, tag);
    }

    /**
     * Prepares an {@code rSend} that can be started many times ({@code MPI_Rsend_init}).
     *
     * @param buf the values to send
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param dest the rank to send to, or {@link MPI#PROC_NULL}
     * @param tag labels the message; 0 or more
     * @return an inactive request, which {@link Prequest#start} starts
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public Prequest rSendInit(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return sendInit(buf, count, type, dest, tag);
    }

    /**
     * Prepares a {@code recv} that can be started many times ({@code MPI_Recv_init}).
     *
     * @param buf receives the message
     * @param count the most elements that may arrive
     * @param type the datatype of the elements
     * @param source the rank to receive from, {@link MPI#ANY_SOURCE} or {@link MPI#PROC_NULL}
     * @param tag the tag to accept, or {@link MPI#ANY_TAG}
     * @return an inactive request, which {@link Prequest#start} starts
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public Prequest recvInit(@Nullable Object buf, int count, Datatype type, int source, int tag) throws MPIException {
        return query(handle -> {
            MpiBuffer room = room(source, buf, count, type);
            int from = handle.source(source);
            int checkedTag = CommHandle.receiveTag(tag);
            return new Prequest(
                    errors,
                    handle,
                    StatusMaker.receiving(handle),
                    () -> Pending.of(handle.communicator.irecv(room, from, checkedTag)));
        });
    }

    /**
     * Waits for a message, and describes it without receiving it ({@code MPI_Probe}).
     *
     * @param source the rank to receive from, {@link MPI#ANY_SOURCE} or {@link MPI#PROC_NULL}
     * @param tag the tag to accept, or {@link MPI#ANY_TAG}
     * @return the message's source, tag and length
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public Status probe(int source, int tag) throws MPIException {
        return query(handle ->
                Status.ofReceive(handle.communicator.probe(handle.source(source), CommHandle.receiveTag(tag)), handle));
    }

    /**
     * Describes a message that has arrived, without waiting and without receiving it ({@code MPI_Iprobe}).
     *
     * @param source the rank to receive from, {@link MPI#ANY_SOURCE} or {@link MPI#PROC_NULL}
     * @param tag the tag to accept, or {@link MPI#ANY_TAG}
     * @return the message's source, tag and length, or null if there is no such message
     * @throws MPIException if an argument is not valid, or communication fails
     */
    public @Nullable Status iProbe(int source, int tag) throws MPIException {
        return poll(handle -> handle.communicator
                .iprobe(handle.source(source), CommHandle.receiveTag(tag))
                .map(status -> Status.ofReceive(status, handle)));
    }

    /**
     * Copies values into a byte array, which can be sent as {@link MPI#PACKED} ({@code MPI_Pack}).
     *
     * @param inbuf the values
     * @param incount the number of elements
     * @param type the datatype of the elements
     * @param outbuf receives the bytes
     * @param position the index at which to start writing
     * @return the index after the last byte written
     * @throws MPIException if an argument is not valid, or the bytes do not fit
     */
    public int pack(@Nullable Object inbuf, int incount, Datatype type, byte[] outbuf, int position)
            throws MPIException {
        return query(_ -> {
            MpiBuffer values = bytes(inbuf, incount, type);
            return (int) values.packInto(packed(outbuf, position, values), position);
        });
    }

    /**
     * Copies values out of a byte array that {@code pack} has filled ({@code MPI_Unpack}).
     *
     * @param inbuf the bytes
     * @param position the index at which to start reading
     * @param outbuf receives the values
     * @param outcount the number of elements
     * @param type the datatype of the elements
     * @return the index after the last byte read
     * @throws MPIException if an argument is not valid, or there are too few bytes
     */
    public int unpack(byte[] inbuf, int position, @Nullable Object outbuf, int outcount, Datatype type)
            throws MPIException {
        return query(_ -> {
            MpiBuffer values = bytes(outbuf, outcount, type);
            return (int) values.unpackFrom(packed(inbuf, position, values), position);
        });
    }

    /**
     * Tells how much room {@code pack} needs ({@code MPI_Pack_size}).
     *
     * @param incount the number of elements
     * @param type the datatype of the elements
     * @return the number of bytes
     * @throws MPIException if an argument is not valid, or the result is too large for an {@code int}
     */
    public int packSize(int incount, Datatype type) throws MPIException {
        return query(_ -> Math.toIntExact(Datatype.geometryOf(type).lengthOf(incount)));
    }

    /** Starts a send in one of the modes, to the runtime's rank. */
    private interface SendStarter {
        Pending start(CommHandle handle, MpiBuffer message, int to, int tag);
    }

    private Request startSend(SendStarter mode, @Nullable Object buf, int count, Datatype type, int dest, int tag)
            throws MPIException {
        return start(handle ->
                mode.start(handle, message(dest, buf, count, type), handle.destination(dest), CommHandle.sendTag(tag)));
    }

    private Prequest prepareSend(SendStarter mode, @Nullable Object buf, int count, Datatype type, int dest, int tag)
            throws MPIException {
        return query(handle -> {
            MpiBuffer message = message(dest, buf, count, type);
            int to = handle.destination(dest);
            int checkedTag = CommHandle.sendTag(tag);
            return new Prequest(errors, handle, StatusMaker.OTHER, () -> mode.start(handle, message, to, checkedTag));
        });
    }

    private static Pending sendSynchronous(CommHandle handle, MpiBuffer message, int to, int tag) {
        return Pending.of(handle.communicator.issend(message, to, tag));
    }

    private static Pending sendBuffered(CommHandle handle, MpiBuffer message, int to, int tag) {
        Session.universe().bufferedSends.send(handle, message, to, tag);
        return Pending.DONE;
    }

    private static MpiBuffer bytes(@Nullable Object buf, int count, Datatype type) {
        return BufferViewCache.bytes(buf, count, Datatype.geometryOf(type));
    }

    /** A send to PROC_NULL ignores its buffer, which at the edge of a grid may end before the halo. */
    private static MpiBuffer message(int dest, @Nullable Object buf, int count, Datatype type) {
        return dest == MPI.PROC_NULL ? BufferViewCache.EMPTY : bytes(buf, count, type);
    }

    private static MpiBuffer room(int source, @Nullable Object buf, int count, Datatype type) {
        return source == MPI.PROC_NULL
                ? BufferViewCache.EMPTY
                : BufferViewCache.room(buf, count, Datatype.geometryOf(type));
    }

    private static MpiBuffer packed(byte[] array, int position, MpiBuffer values) {
        if (position >= 0 && values.byteSize() > array.length - position) {
            throw ERR_TRUNCATE.error(values.byteSize() + " packed bytes at position " + position
                    + " do not fit an array of " + array.length + "; size it by packSize");
        }
        return MpiBuffer.of(array);
    }
}
