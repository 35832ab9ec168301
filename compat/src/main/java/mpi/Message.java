package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_REQUEST;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Pending;
import io.jmpi.compat.data.BufferViewCache;
import java.nio.Buffer;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Holds a message that has been taken out of matching, so that no other thread can receive it. It can be used again.
 */
public final class Message {
    private @Nullable Claim claim;

    private record Claim(io.jmpi.Message message, CommHandle link, Errors errors) {}

    public Message() {}

    public boolean isNull() {
        return claim == null;
    }

    /** Whether it is from {@link MPI#PROC_NULL}. */
    public boolean isNoProc() {
        return claim != null && claim.message.status().source() == MPI.PROC_NULL;
    }

    /** {@code MPI_Mprobe}. */
    public Status mProbe(int source, int tag, Comm comm) throws MPIException {
        return comm.query(
                link -> hold(link.communicator().mprobe(link.source(source), CommHandle.receiveTag(tag)), link, comm));
    }

    /** {@code MPI_Improbe}. Returns null if there is no such message. */
    public @Nullable Status imProbe(int source, int tag, Comm comm) throws MPIException {
        return comm.poll(link -> link.communicator()
                .improbe(link.source(source), CommHandle.receiveTag(tag))
                .map(found -> hold(found, link, comm)));
    }

    /** {@code MPI_Mrecv}. */
    public Status mRecv(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return receive(buf, count, type, (held, room) -> Status.ofReceive(held.message.recv(room), held.link));
    }

    /** {@code MPI_Imrecv}. */
    public Request imRecv(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return receive(
                buf,
                count,
                type,
                (held, room) -> new Request(
                        held.errors, new Request.Receiving(held.link), Pending.of(held.message.irecv(room))));
    }

    /** The signature that compiled programs name. */
    public Request imRecv(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return imRecv((Object) buf, count, type);
    }

    private Status hold(io.jmpi.Message message, CommHandle link, Comm comm) {
        claim = new Claim(message, link, comm.errors);
        return Status.ofReceive(message.status(), link);
    }

    private <T> T receive(@Nullable Object buf, int count, Datatype type, BiFunction<Claim, MpiBuffer, T> call)
            throws MPIException {
        Claim held = claim;
        if (held == null) {
            throw Errors.WORLD.raise(
                    new MpiError(ERR_REQUEST, "this Message holds none; call mProbe or imProbe first"));
        }
        return held.errors.call(() -> {
            MpiBuffer room = BufferViewCache.room(buf, count, Datatype.shapeOf(type));
            claim = null;
            try {
                return call.apply(held, room);
            } catch (Error e) {
                throw held.link.stopAfter(e);
            }
        });
    }
}
