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

    /** Reads at an offset ({@code MPI_File_read_at}). */
    public Status readAt(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(file -> file.accessAt(Direction.READ, offset, typedBuffer(buf, count, type)));
    }

    /** Reads at an offset, and returns a request ({@code MPI_File_iread_at}). */
    public Request iReadAt(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return Request.finished(readAt(offset, buf, count, type));
    }

    /** Reads at an offset, as a collective ({@code MPI_File_read_at_all}). */
    public Status readAtAll(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return accessAll("readAtAll", () -> readAt(offset, buf, count, type));
    }

    /** Reads at an offset, as a collective, and returns a request ({@code MPI_File_iread_at_all}). */
    public Request iReadAtAll(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return startAll("readAtAll", () -> readAt(offset, buf, count, type));
    }

    /** Begins a {@code readAtAll}, which {@code readAtAllEnd} completes ({@code MPI_File_read_at_all_begin}). */
    public void readAtAllBegin(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        begin("readAtAll", () -> iReadAtAll(offset, buf, count, type));
    }

    /** Completes a {@code readAtAllBegin}, and returns its status ({@code MPI_File_read_at_all_end}). */
    public Status readAtAllEnd(@Nullable Object buf) throws MPIException {
        return end("readAtAll");
    }

    /** Reads at this rank's file pointer ({@code MPI_File_read}). */
    public Status read(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(file -> file.accessNext(Direction.READ, typedBuffer(buf, count, type)));
    }

    /** Reads at this rank's file pointer, and returns a request ({@code MPI_File_iread}). */
    public Request iRead(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return Request.finished(read(buf, count, type));
    }

    /** Reads at this rank's file pointer, as a collective ({@code MPI_File_read_all}). */
    public Status readAll(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return accessAll("readAll", () -> read(buf, count, type));
    }

    /** Reads at this rank's file pointer, as a collective, and returns a request ({@code MPI_File_iread_all}). */
    public Request iReadAll(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return startAll("readAll", () -> read(buf, count, type));
    }

    /** Begins a {@code readAll}, which {@code readAllEnd} completes ({@code MPI_File_read_all_begin}). */
    public void readAllBegin(@Nullable Object buf, int count, Datatype type) throws MPIException {
        begin("readAll", () -> iReadAll(buf, count, type));
    }

    /** Completes a {@code readAllBegin}, and returns its status ({@code MPI_File_read_all_end}). */
    public Status readAllEnd(@Nullable Object buf) throws MPIException {
        return end("readAll");
    }

    /** Reads at the shared file pointer ({@code MPI_File_read_shared}). */
    public Status readShared(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(file -> file.accessShared(Direction.READ, typedBuffer(buf, count, type)));
    }

    /** Reads at the shared file pointer, and returns a request ({@code MPI_File_iread_shared}). */
    public Request iReadShared(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return Request.finished(readShared(buf, count, type));
    }

    /** Reads at the shared file pointer, in the order of the ranks ({@code MPI_File_read_ordered}). */
    public Status readOrdered(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(_ -> collective("readOrdered").accessInOrder(Direction.READ, typedBuffer(buf, count, type)));
    }

    /** Begins a {@code readOrdered}, which {@code readOrderedEnd} completes ({@code MPI_File_read_ordered_begin}). */
    public void readOrderedBegin(@Nullable Object buf, int count, Datatype type) throws MPIException {
        begin("readOrdered", () -> Request.finished(readOrdered(buf, count, type)));
    }

    /** Completes a {@code readOrderedBegin}, and returns its status ({@code MPI_File_read_ordered_end}). */
    public Status readOrderedEnd(@Nullable Object buf) throws MPIException {
        return end("readOrdered");
    }

    /** Writes at an offset ({@code MPI_File_write_at}). */
    public Status writeAt(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(file -> file.accessAt(Direction.WRITE, offset, typedBuffer(buf, count, type)));
    }

    /** Writes at an offset, and returns a request ({@code MPI_File_iwrite_at}). */
    public Request iWriteAt(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return Request.finished(writeAt(offset, buf, count, type));
    }

    /** Writes at an offset, as a collective ({@code MPI_File_write_at_all}). */
    public Status writeAtAll(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return accessAll("writeAtAll", () -> writeAt(offset, buf, count, type));
    }

    /** Writes at an offset, as a collective, and returns a request ({@code MPI_File_iwrite_at_all}). */
    public Request iWriteAtAll(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        return startAll("writeAtAll", () -> writeAt(offset, buf, count, type));
    }

    /** Begins a {@code writeAtAll}, which {@code writeAtAllEnd} completes ({@code MPI_File_write_at_all_begin}). */
    public void writeAtAllBegin(long offset, @Nullable Object buf, int count, Datatype type) throws MPIException {
        begin("writeAtAll", () -> iWriteAtAll(offset, buf, count, type));
    }

    /** Completes a {@code writeAtAllBegin}, and returns its status ({@code MPI_File_write_at_all_end}). */
    public Status writeAtAllEnd(@Nullable Object buf) throws MPIException {
        return end("writeAtAll");
    }

    /** Writes at this rank's file pointer ({@code MPI_File_write}). */
    public Status write(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(file -> file.accessNext(Direction.WRITE, typedBuffer(buf, count, type)));
    }

    /** Writes at this rank's file pointer, and returns a request ({@code MPI_File_iwrite}). */
    public Request iWrite(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return Request.finished(write(buf, count, type));
    }

    /** Writes at this rank's file pointer, as a collective ({@code MPI_File_write_all}). */
    public Status writeAll(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return accessAll("writeAll", () -> write(buf, count, type));
    }

    /** Writes at this rank's file pointer, as a collective, and returns a request ({@code MPI_File_iwrite_all}). */
    public Request iWriteAll(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return startAll("writeAll", () -> write(buf, count, type));
    }

    /** Begins a {@code writeAll}, which {@code writeAllEnd} completes ({@code MPI_File_write_all_begin}). */
    public void writeAllBegin(@Nullable Object buf, int count, Datatype type) throws MPIException {
        begin("writeAll", () -> iWriteAll(buf, count, type));
    }

    /** Completes a {@code writeAllBegin}, and returns its status ({@code MPI_File_write_all_end}). */
    public Status writeAllEnd(@Nullable Object buf) throws MPIException {
        return end("writeAll");
    }

    /** Writes at the shared file pointer ({@code MPI_File_write_shared}). */
    public Status writeShared(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(file -> file.accessShared(Direction.WRITE, typedBuffer(buf, count, type)));
    }

    /** Writes at the shared file pointer, and returns a request ({@code MPI_File_iwrite_shared}). */
    public Request iWriteShared(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return Request.finished(writeShared(buf, count, type));
    }

    /** Writes at the shared file pointer, in the order of the ranks ({@code MPI_File_write_ordered}). */
    public Status writeOrdered(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return access(_ -> collective("writeOrdered").accessInOrder(Direction.WRITE, typedBuffer(buf, count, type)));
    }

    /**
     * Begins a {@code writeOrdered}, which {@code writeOrderedEnd} completes ({@code MPI_File_write_ordered_begin}).
     */
    public void writeOrderedBegin(@Nullable Object buf, int count, Datatype type) throws MPIException {
        begin("writeOrdered", () -> Request.finished(writeOrdered(buf, count, type)));
    }

    /** Completes a {@code writeOrderedBegin}, and returns its status ({@code MPI_File_write_ordered_end}). */
    public Status writeOrderedEnd(@Nullable Object buf) throws MPIException {
        return end("writeOrdered");
    }

    // The signatures that compiled programs name. See BufferForms.

    /** Reads at an offset, and returns a request ({@code MPI_File_iread_at}). */
    public Request iReadAt(long offset, @Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iReadAt(offset, (Object) buf, count, type);
    }

    /** Reads at an offset, as a collective, and returns a request ({@code MPI_File_iread_at_all}). */
    public Request iReadAtAll(long offset, @Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iReadAtAll(offset, (Object) buf, count, type);
    }

    /** Reads at this rank's file pointer, and returns a request ({@code MPI_File_iread}). */
    public Request iRead(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iRead((Object) buf, count, type);
    }

    /** Reads at this rank's file pointer, as a collective, and returns a request ({@code MPI_File_iread_all}). */
    public Request iReadAll(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iReadAll((Object) buf, count, type);
    }

    /** Reads at the shared file pointer, and returns a request ({@code MPI_File_iread_shared}). */
    public Request iReadShared(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iReadShared((Object) buf, count, type);
    }

    /** Writes at an offset, and returns a request ({@code MPI_File_iwrite_at}). */
    public Request iWriteAt(long offset, @Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iWriteAt(offset, (Object) buf, count, type);
    }

    /** Writes at an offset, as a collective, and returns a request ({@code MPI_File_iwrite_at_all}). */
    public Request iWriteAtAll(long offset, @Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iWriteAtAll(offset, (Object) buf, count, type);
    }

    /** Writes at this rank's file pointer, and returns a request ({@code MPI_File_iwrite}). */
    public Request iWrite(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iWrite((Object) buf, count, type);
    }

    /** Writes at this rank's file pointer, as a collective, and returns a request ({@code MPI_File_iwrite_all}). */
    public Request iWriteAll(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iWriteAll((Object) buf, count, type);
    }

    /** Writes at the shared file pointer, and returns a request ({@code MPI_File_iwrite_shared}). */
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
