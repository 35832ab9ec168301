package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_REQUEST;
import static mpi.Datatype.typedBuffer;

import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CallCheck;
import io.jmpi.compat.file.Direction;
import io.jmpi.compat.file.OpenFile;
import java.nio.Buffer;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The reads and writes of {@link File}. Each has moved its data when its call returns, nonblocking or not. A collective
 * one is complete once all ranks have moved theirs.
 */
abstract class FileAccessCalls {
    final Errors errors = new Errors(Errhandler.RETURN);

    private @Nullable Split begun;

    /** A split collective between its two calls. */
    private record Split(String call, Request request) {}

    abstract OpenFile file();

    public Status readAt(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(file -> file.accessAt(Direction.READ, offset, typedBuffer(buf, count, type)));
    }

    public Request iReadAt(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return Request.finished(readAt(offset, buf, count, type));
    }

    public Status readAtAll(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return accessAll("readAtAll", () -> readAt(offset, buf, count, type));
    }

    public Request iReadAtAll(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return startAll("readAtAll", () -> readAt(offset, buf, count, type));
    }

    public void readAtAllBegin(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        begin("readAtAll", () -> iReadAtAll(offset, buf, count, type));
    }

    public Status readAtAllEnd(@Nullable Object buf) throws MPIException {
        return end("readAtAll");
    }

    public Status read(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(file -> file.accessNext(Direction.READ, typedBuffer(buf, count, type)));
    }

    public Request iRead(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return Request.finished(read(buf, count, type));
    }

    public Status readAll(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return accessAll("readAll", () -> read(buf, count, type));
    }

    public Request iReadAll(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return startAll("readAll", () -> read(buf, count, type));
    }

    public void readAllBegin(@Nullable Object buf, int count, Datatype type) throws MPIException {
        begin("readAll", () -> iReadAll(buf, count, type));
    }

    public Status readAllEnd(@Nullable Object buf) throws MPIException {
        return end("readAll");
    }

    public Status readShared(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(file -> file.accessShared(Direction.READ, typedBuffer(buf, count, type)));
    }

    public Request iReadShared(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return Request.finished(readShared(buf, count, type));
    }

    public Status readOrdered(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(_ -> collective("readOrdered").accessInOrder(Direction.READ, typedBuffer(buf, count, type)));
    }

    public void readOrderedBegin(@Nullable Object buf, int count, Datatype type) throws MPIException {
        begin("readOrdered", () -> Request.finished(readOrdered(buf, count, type)));
    }

    public Status readOrderedEnd(@Nullable Object buf) throws MPIException {
        return end("readOrdered");
    }

    public Status writeAt(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(file -> file.accessAt(Direction.WRITE, offset, typedBuffer(buf, count, type)));
    }

    public Request iWriteAt(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return Request.finished(writeAt(offset, buf, count, type));
    }

    public Status writeAtAll(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return accessAll("writeAtAll", () -> writeAt(offset, buf, count, type));
    }

    public Request iWriteAtAll(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return startAll("writeAtAll", () -> writeAt(offset, buf, count, type));
    }

    public void writeAtAllBegin(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        begin("writeAtAll", () -> iWriteAtAll(offset, buf, count, type));
    }

    public Status writeAtAllEnd(@Nullable Object buf) throws MPIException {
        return end("writeAtAll");
    }

    public Status write(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(file -> file.accessNext(Direction.WRITE, typedBuffer(buf, count, type)));
    }

    public Request iWrite(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return Request.finished(write(buf, count, type));
    }

    public Status writeAll(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return accessAll("writeAll", () -> write(buf, count, type));
    }

    public Request iWriteAll(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return startAll("writeAll", () -> write(buf, count, type));
    }

    public void writeAllBegin(@Nullable Object buf, int count, Datatype type) throws MPIException {
        begin("writeAll", () -> iWriteAll(buf, count, type));
    }

    public Status writeAllEnd(@Nullable Object buf) throws MPIException {
        return end("writeAll");
    }

    public Status writeShared(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(file -> file.accessShared(Direction.WRITE, typedBuffer(buf, count, type)));
    }

    public Request iWriteShared(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return Request.finished(writeShared(buf, count, type));
    }

    public Status writeOrdered(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(_ -> collective("writeOrdered").accessInOrder(Direction.WRITE, typedBuffer(buf, count, type)));
    }

    public void writeOrderedBegin(@Nullable Object buf, int count, Datatype type) throws MPIException {
        begin("writeOrdered", () -> Request.finished(writeOrdered(buf, count, type)));
    }

    public Status writeOrderedEnd(@Nullable Object buf) throws MPIException {
        return end("writeOrdered");
    }

    // The signatures that compiled programs name. See BufferForms.

    public Request iReadAt(long offset, @Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iReadAt(offset, (Object) buf, count, type);
    }

    public Request iReadAtAll(long offset, @Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iReadAtAll(offset, (Object) buf, count, type);
    }

    public Request iRead(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iRead((Object) buf, count, type);
    }

    public Request iReadAll(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iReadAll((Object) buf, count, type);
    }

    public Request iReadShared(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iReadShared((Object) buf, count, type);
    }

    public Request iWriteAt(long offset, @Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iWriteAt(offset, (Object) buf, count, type);
    }

    public Request iWriteAtAll(long offset, @Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iWriteAtAll(offset, (Object) buf, count, type);
    }

    public Request iWrite(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iWrite((Object) buf, count, type);
    }

    public Request iWriteAll(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iWriteAll((Object) buf, count, type);
    }

    public Request iWriteShared(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iWriteShared((Object) buf, count, type);
    }

    private Status access(ToLongFunction<OpenFile> transfer) throws MPIException {
        return errors.call(() -> Status.ofBytes(transfer.applyAsLong(file())));
    }

    /** Begins a collective call: returns the file once all ranks have described the call alike, or else throws. */
    final OpenFile collective(String call) {
        OpenFile open = file();
        CallCheck.run(open.ranks, call);
        return open;
    }

    /** Makes this rank's access, and starts to compare the call with the other ranks'. */
    private Request startAll(String call, Supplier<Status> access) throws MPIException {
        OpenFile open = errors.call(this::file);
        Status status;
        try {
            status = access.get();
        } catch (MPIException e) {
            // The other ranks' calls go on.
            errors.run(() -> CallCheck.start(open.ranks, call).detach());
            throw e;
        }
        return new Request(errors, _ -> status, errors.call(() -> CallCheck.start(open.ranks, call)));
    }

    private Status accessAll(String call, Supplier<Status> access) throws MPIException {
        errors.run(() -> MpiError.checkNotInterrupted(call));
        return awaitAll(startAll(call, access));
    }

    private static Status awaitAll(Request access) throws MPIException {
        try {
            return access.waitStatus();
        } finally {
            access.free();
        }
    }

    private void begin(String call, Supplier<Request> access) throws MPIException {
        if (begun != null) {
            throw errors.raise(
                    ERR_REQUEST.error("a file has one split collective at a time; call " + begun.call + "End first"));
        }
        begun = new Split(call, access.get());
    }

    private Status end(String call) throws MPIException {
        Split split = begun;
        if (split == null || !split.call.equals(call)) {
            throw errors.raise(ERR_REQUEST.error(call + "End needs " + call + "Begin before it"));
        }
        begun = null;
        return awaitAll(split.request);
    }
}
