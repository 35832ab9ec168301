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

    /** {@code MPI_Send}. A message of up to 64 KiB is copied if need be, so its send does not wait for the receive. */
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

    public void bSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        run(handle -> sendBuffered(
                handle, message(dest, buf, count, type), handle.destination(dest), CommHandle.sendTag(tag)));
    }

    public void sSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        run(handle -> handle.communicator.ssend(
                message(dest, buf, count, type), handle.destination(dest), CommHandle.sendTag(tag)));
    }

    public void rSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        send(buf, count, type, dest, tag);
    }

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

    public Status sendRecvReplace(
            @Nullable Object buf, int count, Datatype type, int dest, int sendtag, int source, int recvtag)
            throws MPIException {
        return sendRecv(buf, count, type, dest, sendtag, buf, count, type, source, recvtag);
    }

    public Request iSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return startSend(StandardSends::start, buf, count, type, dest, tag);
    }

    public Request ibSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return startSend(MessageCalls::sendBuffered, buf, count, type, dest, tag);
    }

    public Request isSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return startSend(MessageCalls::sendSynchronous, buf, count, type, dest, tag);
    }

    public Request irSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return iSend(buf, count, type, dest, tag);
    }

    public Request iRecv(@Nullable Object buf, int count, Datatype type, int source, int tag) throws MPIException {
        return start(
                StatusMaker::receiving,
                handle -> Pending.of(handle.communicator.irecv(
                        room(source, buf, count, type), handle.source(source), CommHandle.receiveTag(tag))));
    }

    public Prequest sendInit(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return prepareSend(StandardSends::start, buf, count, type, dest, tag);
    }

    public Prequest bSendInit(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return prepareSend(MessageCalls::sendBuffered, buf, count, type, dest, tag);
    }

    public Prequest sSendInit(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return prepareSend(MessageCalls::sendSynchronous, buf, count, type, dest, tag);
    }

    public Prequest rSendInit(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return sendInit(buf, count, type, dest, tag);
    }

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

    public Status probe(int source, int tag) throws MPIException {
        return query(handle ->
                Status.ofReceive(handle.communicator.probe(handle.source(source), CommHandle.receiveTag(tag)), handle));
    }

    /** {@code MPI_Iprobe}. Returns null if there is no such message. */
    public @Nullable Status iProbe(int source, int tag) throws MPIException {
        return poll(handle -> handle.communicator
                .iprobe(handle.source(source), CommHandle.receiveTag(tag))
                .map(status -> Status.ofReceive(status, handle)));
    }

    /** {@code MPI_Pack}. Returns the position after the packed bytes. */
    public int pack(@Nullable Object inbuf, int incount, Datatype type, byte[] outbuf, int position)
            throws MPIException {
        return query(_ -> {
            MpiBuffer values = bytes(inbuf, incount, type);
            return (int) values.packInto(packed(outbuf, position, values), position);
        });
    }

    /** {@code MPI_Unpack}. Returns the position after the packed bytes. */
    public int unpack(byte[] inbuf, int position, @Nullable Object outbuf, int outcount, Datatype type)
            throws MPIException {
        return query(_ -> {
            MpiBuffer values = bytes(outbuf, outcount, type);
            return (int) values.unpackFrom(packed(inbuf, position, values), position);
        });
    }

    /** {@code MPI_Pack_size}, in bytes. */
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
