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
 * Holds a message that has been taken out of matching, so that no other thread can receive it. It can be used again.
 */
public final class Message {
    private @Nullable Matched matched;

    private record Matched(io.jmpi.Message message, CommHandle handle, Errors errors) {}

    public Message() {}

    public boolean isNull() {
        return matched == null;
    }

    /** Whether it is from {@link MPI#PROC_NULL}. */
    public boolean isNoProc() {
        return matched != null && matched.message.status().source() == MPI.PROC_NULL;
    }

    public Status mProbe(int source, int tag, Comm comm) throws MPIException {
        return comm.query(handle ->
                hold(handle.communicator.mprobe(handle.source(source), CommHandle.receiveTag(tag)), handle, comm));
    }

    /** {@code MPI_Improbe}. Returns null if there is no such message. */
    public @Nullable Status imProbe(int source, int tag, Comm comm) throws MPIException {
        return comm.poll(handle -> handle.communicator
                .improbe(handle.source(source), CommHandle.receiveTag(tag))
                .map(found -> hold(found, handle, comm)));
    }

    public Status mRecv(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return receive(
                buf, count, type, (current, room) -> Status.ofReceive(current.message.recv(room), current.handle));
    }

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

    /** The signature that compiled programs name. */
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
