package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_TRUNCATE;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Pending;
import io.jmpi.compat.comm.StandardSends;
import io.jmpi.compat.data.BufferViewCache;
import io.jmpi.compat.data.TypeGeometry;
import io.jmpi.compat.data.ZeroMessages;
import org.jspecify.annotations.Nullable;

/** The point-to-point calls of {@link Comm}. Ready mode is standard mode, as MPI allows. */
abstract class MessageCalls extends CommState {
    MessageCalls(Errors errors) {
        super(errors);
    }

    /** {@code MPI_Send}. A message of up to 64 KiB is copied if need be, so its send does not wait for the receive. */
    public void send(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        // This call and recv set the latency, and so do without the lambda of the others.
        try {
            CommHandle link = link();
            TypeGeometry shape = Datatype.shapeOf(type);
            MpiBuffer message = dest != MPI.PROC_NULL && ZeroMessages.applyTo(buf, shape)
                    ? ZeroMessages.message(buf, count, shape)
                    : message(dest, buf, count, type);
            StandardSends.send(link, message, link.destination(dest), CommHandle.sendTag(tag));
        } catch (RuntimeException e) {
            throw errors.raise(e);
        }
    }

    /** {@code MPI_Recv}. */
    public Status recv(@Nullable Object buf, int count, Datatype type, int source, int tag) throws MPIException {
        try {
            CommHandle link = link();
            TypeGeometry shape = Datatype.shapeOf(type);
            boolean onlyZeros = source != MPI.PROC_NULL && ZeroMessages.applyTo(buf, shape);
            MpiBuffer room = onlyZeros ? ZeroMessages.room(buf, count, shape) : room(source, buf, count, type);
            io.jmpi.Status status = link.communicator().recv(room, link.source(source), CommHandle.receiveTag(tag));
            if (onlyZeros) {
                ZeroMessages.check(buf, status.byteSize(), shape);
            }
            return Status.ofReceive(status, link);
        } catch (RuntimeException e) {
            throw errors.raise(e);
        }
    }

    /** {@code MPI_Bsend}. */
    public void bSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        run(link ->
                sendBuffered(link, message(dest, buf, count, type), link.destination(dest), CommHandle.sendTag(tag)));
    }

    /** {@code MPI_Ssend}. */
    public void sSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        run(link -> link.communicator()
                .ssend(message(dest, buf, count, type), link.destination(dest), CommHandle.sendTag(tag)));
    }

    /** {@code MPI_Rsend}. */
    public void rSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        send(buf, count, type, dest, tag);
    }

    /** {@code MPI_Sendrecv}. */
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
        return query(link -> Status.ofReceive(
                StandardSends.sendAndReceive(
                        link,
                        message(dest, sendbuf, sendcount, sendtype),
                        link.destination(dest),
                        CommHandle.sendTag(sendtag),
                        room(source, recvbuf, recvcount, recvtype),
                        link.source(source),
                        CommHandle.receiveTag(recvtag)),
                link));
    }

    /** {@code MPI_Sendrecv_replace}. */
    public Status sendRecvReplace(
            @Nullable Object buf, int count, Datatype type, int dest, int sendtag, int source, int recvtag)
            throws MPIException {
        return sendRecv(buf, count, type, dest, sendtag, buf, count, type, source, recvtag);
    }

    /** {@code MPI_Isend}. */
    public Request iSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return startSend(StandardSends::start, buf, count, type, dest, tag);
    }

    /** {@code MPI_Ibsend}. */
    public Request ibSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return startSend(MessageCalls::sendBuffered, buf, count, type, dest, tag);
    }

    /** {@code MPI_Issend}. */
    public Request isSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return startSend(MessageCalls::sendSynchronous, buf, count, type, dest, tag);
    }

    /** {@code MPI_Irsend}. */
    public Request irSend(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return iSend(buf, count, type, dest, tag);
    }

    /** {@code MPI_Irecv}. */
    public Request iRecv(@Nullable Object buf, int count, Datatype type, int source, int tag) throws MPIException {
        return start(
                Request.Receiving::new,
                link -> Pending.of(link.communicator()
                        .irecv(room(source, buf, count, type), link.source(source), CommHandle.receiveTag(tag))));
    }

    /** {@code MPI_Send_init}. */
    public Prequest sendInit(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return prepareSend(StandardSends::start, buf, count, type, dest, tag);
    }

    /** {@code MPI_Bsend_init}. */
    public Prequest bSendInit(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return prepareSend(MessageCalls::sendBuffered, buf, count, type, dest, tag);
    }

    /** {@code MPI_Ssend_init}. */
    public Prequest sSendInit(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return prepareSend(MessageCalls::sendSynchronous, buf, count, type, dest, tag);
    }

    /** {@code MPI_Rsend_init}. */
    public Prequest rSendInit(@Nullable Object buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return sendInit(buf, count, type, dest, tag);
    }

    /** {@code MPI_Recv_init}. */
    public Prequest recvInit(@Nullable Object buf, int count, Datatype type, int source, int tag) throws MPIException {
        return query(link -> {
            MpiBuffer room = room(source, buf, count, type);
            int from = link.source(source);
            int checkedTag = CommHandle.receiveTag(tag);
            return new Prequest(
                    errors,
                    link,
                    new Request.Receiving(link),
                    () -> Pending.of(link.communicator().irecv(room, from, checkedTag)));
        });
    }

    /** {@code MPI_Probe}. */
    public Status probe(int source, int tag) throws MPIException {
        return query(link ->
                Status.ofReceive(link.communicator().probe(link.source(source), CommHandle.receiveTag(tag)), link));
    }

    /** {@code MPI_Iprobe}. Returns null if there is no such message. */
    public @Nullable Status iProbe(int source, int tag) throws MPIException {
        return poll(link -> link.communicator()
                .iprobe(link.source(source), CommHandle.receiveTag(tag))
                .map(status -> Status.ofReceive(status, link)));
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
        return query(_ -> Math.toIntExact(region(null, incount, type).length()));
    }

    /** Starts a send in one of the modes, to the runtime's rank. */
    private interface SendMode {
        Pending start(CommHandle link, MpiBuffer message, int to, int tag);
    }

    private Request startSend(SendMode mode, @Nullable Object buf, int count, Datatype type, int dest, int tag)
            throws MPIException {
        return start(link ->
                mode.start(link, message(dest, buf, count, type), link.destination(dest), CommHandle.sendTag(tag)));
    }

    private Prequest prepareSend(SendMode mode, @Nullable Object buf, int count, Datatype type, int dest, int tag)
            throws MPIException {
        return query(link -> {
            MpiBuffer message = message(dest, buf, count, type);
            int to = link.destination(dest);
            int checkedTag = CommHandle.sendTag(tag);
            return new Prequest(errors, link, Request.Kind.OTHER, () -> mode.start(link, message, to, checkedTag));
        });
    }

    private static Pending sendSynchronous(CommHandle link, MpiBuffer message, int to, int tag) {
        return Pending.of(link.communicator().issend(message, to, tag));
    }

    private static Pending sendBuffered(CommHandle link, MpiBuffer message, int to, int tag) {
        Session.universe().bufferedSends().send(link, message, to, tag);
        return Pending.DONE;
    }

    private static MpiBuffer bytes(@Nullable Object buf, int count, Datatype type) {
        return BufferViewCache.bytes(buf, count, Datatype.shapeOf(type));
    }

    /** The buffer of a rank at the edge of a grid may well end before the halo that it sends to nobody. */
    private static MpiBuffer message(int dest, @Nullable Object buf, int count, Datatype type) {
        return dest == MPI.PROC_NULL
                ? BufferViewCache.EMPTY
                : BufferViewCache.bytes(buf, count, Datatype.shapeOf(type));
    }

    private static MpiBuffer room(int source, @Nullable Object buf, int count, Datatype type) {
        return source == MPI.PROC_NULL
                ? BufferViewCache.EMPTY
                : BufferViewCache.room(buf, count, Datatype.shapeOf(type));
    }

    private static MpiBuffer packed(byte[] array, int position, MpiBuffer values) {
        if (position >= 0 && values.byteSize() > array.length - position) {
            throw new MpiError(
                    ERR_TRUNCATE,
                    values.byteSize() + " packed bytes at position " + position + " do not fit an array of "
                            + array.length + "; size it by packSize");
        }
        return MpiBuffer.of(array);
    }
}
