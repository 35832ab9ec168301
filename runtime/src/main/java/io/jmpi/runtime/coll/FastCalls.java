package io.jmpi.runtime.coll;

import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.datatype.Aliasing;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.Reduction;
import io.jmpi.sys.DontInline;
import org.jspecify.annotations.Nullable;

/**
 * Offers plain calls to a component's {@link CollComponent.FastPath}, without making a {@link CollCall} of them. A call
 * is plain if it blocks without a timeout, and its buffers are in host memory without a stream, of one predefined
 * type and of the right lengths. Any other call, and so every mistake, is left to {@link CollArgs}.
 */
@SuppressWarnings("ReferenceEquality")
final class FastCalls {
    private static final int SLOT_BITS = 4;
    private static final int GOLDEN_RATIO = 0x9E3779B9;

    private final CollModule comm;
    private final CollComponent.FastPath path;
    private final History history;
    private final int rank;

    /** Guarded by the collective lock. */
    private final @Nullable PlainCall[] recent = new PlainCall[1 << SLOT_BITS];

    FastCalls(CollModule comm, CollComponent.FastPath path) {
        this.comm = comm;
        this.path = path;
        this.history = comm.detector.history;
        this.rank = comm.members.rank();
    }

    /** As {@link CollModule#tryRun}. */
    @SuppressWarnings("EnumOrdinal")
    @DontInline
    boolean tryRun(
            Collective kind, @Nullable BufferRef input, @Nullable BufferRef output, @Nullable Reduction op, int root) {
        BufferRef in = kind.onlyRootSends && rank != root ? null : input;
        BufferRef out = kind == Collective.BROADCAST
                ? (rank == root ? null : input)
                : kind.onlyRootReceives && rank != root ? null : output;
        boolean areArrays = (in == null || in.isArray) && (out == null || out.isArray);
        if ((!areArrays && (needsDevice(in) || needsDevice(out))) || !comm.tryLock()) {
            return false;
        }
        try {
            int length = in != null ? (int) in.byteSize : out != null ? (int) out.byteSize : 0;
            int key = ((length * 31 + root) * 31 + kind.ordinal()) * 31 + (op == null ? 0 : op.ordinal());
            int slot = (key * GOLDEN_RATIO) >>> (Integer.SIZE - SLOT_BITS);
            PlainCall call = recent[slot];
            if (call == null) {
                call = new PlainCall();
                recent[slot] = call;
            }
            if (!call.describes(kind, in, out, op, root)) {
                call.check(comm, path, kind, in, out, op, root);
            }
            if (!call.isTaken
                    || !path.isReady()
                    || (in != null && out != null && in != out && Aliasing.overlap(in, out))
                    || comm.isDisrupted(history.begun())) {
                return false;
            }
            if (areArrays) {
                run(call, kind, in, out, op, root);
            } else {
                runRetained(call, kind, in, out, op, root);
            }
            return true;
        } finally {
            comm.unlock();
        }
    }

    private static boolean needsDevice(@Nullable BufferRef buffer) {
        return buffer != null && (buffer.isOnDevice() || buffer.stream != null);
    }

    /** Keeps the buffers from being freed during the call. */
    private void runRetained(
            PlainCall call,
            Collective kind,
            @Nullable BufferRef in,
            @Nullable BufferRef out,
            @Nullable Reduction op,
            int root) {
        if (in != null) {
            in.checkReadable();
        }
        if (out != null) {
            out.checkWritable();
            out.memory.retain();
        }
        try {
            if (in != null) {
                in.memory.retain();
            }
            try {
                run(call, kind, in, out, op, root);
            } finally {
                if (in != null) {
                    in.memory.release();
                }
            }
        } finally {
            if (out != null) {
                out.memory.release();
            }
        }
    }

    private void run(
            PlainCall call,
            Collective kind,
            @Nullable BufferRef in,
            @Nullable BufferRef out,
            @Nullable Reduction op,
            int root) {
        long mask = CallSignature.maskOf(history.digest());
        long sequence = history.begin(call.signature, call.sharedSignature, 0);
        try {
            if (path.tryRun(kind, in, out, call.blockBytes, op, root, sequence, call.signature ^ mask)) {
                return;
            }
        } catch (IllegalStateException lostBuffer) {
            // The general path meets the same failure, and abandons the collective for it.
        }
        BufferRef first = in == null && kind == Collective.BROADCAST ? out : in;
        BuiltInOp typedOp = op == null || in == null ? null : new BuiltInOp(op, in.type.primitive);
        comm.resume(CollArgs.check(comm, kind, first, out, typedOp, root), sequence, mask);
    }
}
