package io.jmpi.runtime.coll;

import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.datatype.Aliasing;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.NamedType;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.Reduction;
import org.jspecify.annotations.Nullable;

/**
 * Offers plain calls to a component's {@link CollComponent.FastPath}, without making a {@link CollCall} of them. A call
 * is plain if it blocks without a timeout, and its buffers are in host memory, of one predefined type and of the right
 * lengths. Any other call, and so every mistake, is left to {@link CollArgs}.
 */
@SuppressWarnings("ReferenceEquality")
final class FastCalls {
    private final CollModule comm;
    private final CollComponent.FastPath path;
    private final History history;
    private final int rank;
    private final int size;

    FastCalls(CollModule comm, CollComponent.FastPath path) {
        this.comm = comm;
        this.path = path;
        this.history = comm.detector.history;
        this.rank = comm.members.rank();
        this.size = comm.members.size();
    }

    /** As {@link CollModule#tryRun}. */
    boolean tryRun(
            Collective kind, @Nullable BufferRef input, @Nullable BufferRef output, @Nullable Reduction op, int root) {
        BufferRef in = kind.onlyRootSends && rank != root ? null : input;
        BufferRef out = kind == Collective.BROADCAST
                ? (rank == root ? null : input)
                : kind.onlyRootReceives && rank != root ? null : output;
        BufferRef either = in == null ? out : in;
        NamedType type = either == null ? NamedType.BYTE : either.type;
        long blockBytes = 0;
        if (kind != Collective.BARRIER) {
            blockBytes = either == null ? -1 : blockBytesOf(kind, either, in, out, root);
            if (blockBytes <= 0 || (op != null && !op.accepts(type.primitive))) {
                return false;
            }
        }
        if (!comm.tryLock()) {
            return false;
        }
        try {
            if (!path.takes(kind, blockBytes, op, type.primitive) || comm.isDisrupted(history.begun())) {
                return false;
            }
            long signature = CallSignature.of(kind, type.primitive, blockBytes, root);
            if ((in == null || in.isArray) && (out == null || out.isArray)) {
                run(kind, in, out, (int) blockBytes, op, root, signature);
            } else {
                runRetained(kind, in, out, (int) blockBytes, op, root, signature);
            }
            return true;
        } finally {
            comm.unlock();
        }
    }

    /** The length of the vector, or of one rank's block. It is -1 unless the buffers are plain. */
    private long blockBytesOf(
            Collective kind, BufferRef either, @Nullable BufferRef in, @Nullable BufferRef out, int root) {
        boolean hasAllBlocks = either == in ? kind.splitsInput : kind.joinsOutput;
        long block = hasAllBlocks ? either.count / size * either.type.byteSize : either.byteSize;
        boolean fits = root >= 0
                && root < size
                && !either.type.derived
                && (in == null
                        ? kind.onlyRootSends && rank != root
                        : in.byteSize == (kind.splitsInput ? block * size : block))
                && (out == null
                        ? kind == Collective.BROADCAST || (kind.onlyRootReceives && rank != root)
                        : out.type == either.type && out.byteSize == (kind.joinsOutput ? block * size : block))
                && (in == null || out == null || in == out || !Aliasing.overlap(in, out))
                && (in == null || in.isArray || !in.isOnDevice())
                && (out == null || out.isArray || !out.isOnDevice());
        return fits ? block : -1;
    }

    /** Keeps the buffers from being freed during the call. */
    private void runRetained(
            Collective kind,
            @Nullable BufferRef in,
            @Nullable BufferRef out,
            int blockBytes,
            @Nullable Reduction op,
            int root,
            long signature) {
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
                run(kind, in, out, blockBytes, op, root, signature);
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
            Collective kind,
            @Nullable BufferRef in,
            @Nullable BufferRef out,
            int blockBytes,
            @Nullable Reduction op,
            int root,
            long plainSignature) {
        long signature = op == null ? plainSignature : CallSignature.with(plainSignature, op);
        long mask = CallSignature.maskOf(history.digest());
        long sequence = history.begin(signature, CallSignature.sharedPart(signature, op != null), 0);
        try {
            if (path.tryRun(kind, in, out, blockBytes, op, root, sequence, signature ^ mask)) {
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
