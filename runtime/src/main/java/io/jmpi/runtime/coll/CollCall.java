package io.jmpi.runtime.coll;

import io.jmpi.btl.memory.Memory;
import io.jmpi.runtime.coll.plan.Blocks;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.ScheduleKey;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.op.TypedOp;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The checked arguments of a collective on one communicator. It can be run any number of times. */
public final class CollCall {
    private static final int MAX_BLOCKS_DESCRIBED = 64;

    /** The collective, its count and root, and where its input and output start in the {@link #buffers}. */
    public final ScheduleKey shape;

    /** No byte that the call writes lies in two of them, so a call that works in place has only one. */
    public final BufferRef[] buffers;

    /** Null unless it reduces. */
    public final @Nullable TypedOp op;

    /** Null unless it is one of MPI's v and w forms. */
    public final @Nullable UnevenBlocks blocks;

    final long signature;

    /** The part of the signature that must be equal at all ranks. */
    final long sharedSignature;

    /** The arguments that have a stream, or null if none has. */
    final @Nullable List<BufferRef> withStreams;

    private final List<BufferRef> read;
    private final List<BufferRef> written;

    /** Set by {@link CollModule#select}, before any other thread sees the call. */
    CollComponent.@Nullable Plan plan;

    /** Serves all its blocking runs, which therefore allocate nothing. Guarded by the collective lock. */
    @Nullable
    CollRun blockingRun;

    /**
     * Runs now and then during a long blocking wait, and may throw to abandon the call. A call that has one cannot be
     * repeated, and so begins even if the thread is interrupted.
     */
    @Nullable
    Runnable watch;

    /**
     * Blocks of different lengths, which replace the shape's input or output, or both.
     *
     * @param bytes each block's length if all ranks know it, and otherwise empty
     */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    public record UnevenBlocks(Blocks sources, Blocks targets, long... bytes) {}

    /** A part of another call, which that call's executor hands to another component. */
    public CollCall(ScheduleKey shape, @Nullable TypedOp op, BufferRef... buffers) {
        this(shape, op, 0, buffers);
    }

    /** A call on buffers of the runtime's own, which need no checks. */
    CollCall(ScheduleKey shape, @Nullable TypedOp op, long signature, BufferRef... buffers) {
        this(shape, op, null, signature, buffers, List.of(), List.of());
    }

    CollCall(
            ScheduleKey shape,
            @Nullable TypedOp op,
            @Nullable UnevenBlocks blocks,
            long signature,
            BufferRef[] buffers,
            List<BufferRef> read,
            List<BufferRef> written) {
        this.shape = shape;
        this.op = op;
        this.blocks = blocks;
        this.signature = op == null ? signature : CallSignature.with(signature, op.reduction());
        this.sharedSignature = CallSignature.sharedPart(this.signature, op != null);
        this.read = read;
        this.written = written;
        this.buffers = buffers;
        this.withStreams = addIfStream(written, addIfStream(read, null));
    }

    private static @Nullable List<BufferRef> addIfStream(List<BufferRef> buffers, @Nullable List<BufferRef> known) {
        List<BufferRef> found = known;
        for (int i = 0; i < buffers.size(); i++) {
            if (buffers.get(i).stream != null) {
                found = found == null ? new ArrayList<>() : found;
                found.add(buffers.get(i));
            }
        }
        return found;
    }

    /** Must precede each run, since a buffer may have been closed. */
    public void checkBuffers() {
        for (int i = 0; i < read.size(); i++) {
            read.get(i).checkReadable();
        }
        for (int i = 0; i < written.size(); i++) {
            written.get(i).checkWritable();
        }
    }

    public String describe() {
        return CallSignature.describe(signature)
                + (blocks == null || blocks.bytes.length == 0 || blocks.bytes.length > MAX_BLOCKS_DESCRIBED
                        ? ""
                        : " (of " + Arrays.toString(blocks.bytes) + " bytes)");
    }

    /** The length of the vector, or of this rank's block if the collective has one for each. */
    public long blockBytes() {
        return op == null ? shape.count() : shape.count() * op.elementBytes();
    }

    /** The memory of a position in one of the {@link #buffers}. */
    public Memory memoryAt(BufferOffset at) {
        return buffers[at.buffer()].memory;
    }

    /** Where in that memory the position lies. */
    public long offsetAt(BufferOffset at) {
        return buffers[at.buffer()].offset + at.offset();
    }

    public boolean isConfined() {
        for (BufferRef buffer : buffers) {
            if (buffer.confined) {
                return true;
            }
        }
        return false;
    }

    /** Keeps the buffers from being freed until {@link #release}, or throws {@link IllegalStateException}. */
    void retain() {
        int retained = 0;
        try {
            for (; retained < buffers.length; retained++) {
                buffers[retained].memory.retain();
            }
        } catch (IllegalStateException closed) {
            release(retained);
            throw closed;
        }
    }

    /** Releases the first {@code count} buffers. */
    void release(int count) {
        for (int i = 0; i < count; i++) {
            buffers[i].memory.release();
        }
    }
}
