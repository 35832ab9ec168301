package io.jmpi.runtime.coll;

import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.NamedType;
import io.jmpi.runtime.op.Reduction;
import org.jspecify.annotations.Nullable;

/**
 * What {@link FastCalls} has found out about a call from its types and lengths. A loop repeats the same few, so the
 * checks run once and are never compiled. It holds no buffer, and is overwritten under the collective lock.
 */
@SuppressWarnings("ReferenceEquality")
final class PlainCall {
    /** Whether the call is valid as far as can be told here, and the fast path takes it. */
    boolean isTaken;

    /** The length of the vector, or of one rank's block. */
    int blockBytes;

    long signature;
    long sharedSignature;

    private @Nullable Collective kind;
    private @Nullable Reduction op;
    private int root;
    private @Nullable NamedType inType;
    private @Nullable NamedType outType;
    private long inBytes;
    private long outBytes;

    /** A buffer is null if this rank has no such buffer in the call. */
    boolean describes(
            Collective other, @Nullable BufferRef in, @Nullable BufferRef out, @Nullable Reduction with, int at) {
        return kind == other
                && op == with
                && root == at
                && (in == null ? inType == null : inType == in.type && inBytes == in.byteSize)
                && (out == null ? outType == null : outType == out.type && outBytes == out.byteSize);
    }

    /** Checks another call, which this object describes from now on. */
    void check(
            CollModule comm,
            CollComponent.FastPath path,
            Collective other,
            @Nullable BufferRef in,
            @Nullable BufferRef out,
            @Nullable Reduction with,
            int at) {
        isTaken = false;
        kind = other;
        op = with;
        root = at;
        inType = in == null ? null : in.type;
        inBytes = in == null ? 0 : in.byteSize;
        outType = out == null ? null : out.type;
        outBytes = out == null ? 0 : out.byteSize;
        BufferRef either = in == null ? out : in;
        NamedType type = either == null ? NamedType.BYTE : either.type;
        long bytes = either == null ? 0 : blockBytesOf(comm, other, either, in, out);
        if ((bytes > 0 || other == Collective.BARRIER)
                && (with == null || with.accepts(type.primitive))
                && path.takes(other, bytes, with, type.primitive)) {
            long withoutOp = CallSignature.of(other, type.primitive, bytes, at);
            blockBytes = (int) bytes;
            signature = with == null ? withoutOp : CallSignature.with(withoutOp, with);
            sharedSignature = CallSignature.sharedPart(signature, with != null);
            isTaken = true;
        }
    }

    /** Returns -1 unless the buffers are of one predefined type and of the right lengths. */
    private long blockBytesOf(
            CollModule comm, Collective call, BufferRef either, @Nullable BufferRef in, @Nullable BufferRef out) {
        int size = comm.members.size();
        boolean isRoot = comm.members.rank() == root;
        boolean hasAllBlocks = either == in ? call.splitsInput : call.joinsOutput;
        long block = hasAllBlocks ? either.count / size * either.type.byteSize : either.byteSize;
        boolean fits = root >= 0
                && root < size
                && !either.type.derived
                && (in == null
                        ? call.onlyRootSends && !isRoot
                        : in.byteSize == (call.splitsInput ? block * size : block))
                && (out == null
                        ? call == Collective.BROADCAST || (call.onlyRootReceives && !isRoot)
                        : out.type == either.type && out.byteSize == (call.joinsOutput ? block * size : block));
        return fits ? block : -1;
    }
}
