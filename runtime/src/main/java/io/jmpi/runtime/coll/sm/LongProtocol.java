package io.jmpi.runtime.coll.sm;

import io.jmpi.accelerator.ElementType;
import io.jmpi.btl.memory.ArrayMemory;
import io.jmpi.btl.memory.Memory;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.op.Accumulator;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.sys.DontInline;

/**
 * Carries out a long broadcast, allGather or reduction, a piece at a time. It runs only while all ranks are in a
 * blocking call, so a communicator has one such collective at a time, and the collective lock guards this object.
 *
 * <p>For each piece, the ranks copy their input into their areas and meet at a barrier. In a reduction, each rank then
 * combines its own share of all the areas, leaves the result in the next rank's area, and they meet again. Last, they
 * copy the output out. Pieces use the two halves of an area in turn, so a rank may begin the next while others still
 * read this one.
 *
 * <p>A reduction splits and brackets its vector as the algorithm {@code direct} does, and so gives the same bits: the
 * owner of a share starts with its own operand, and goes on with those of the ranks before it.
 */
final class LongProtocol {
    private final int rank;
    private final int size;
    private final Accumulator sum = new Accumulator();
    private final Accumulator operand = new Accumulator();

    /** How many barriers this rank has entered, and the next rank that it has yet to see in the latest. */
    private long phase;

    private int nextToArrive;
    private int area = CollSegment.AREAS;

    // The collective that is under way.
    private Step step = Step.COPY_IN;
    private long pieceStart;

    private enum Step {
        COPY_IN,
        AWAIT_INPUT,
        AWAIT_RESULTS
    }

    LongProtocol(int rank, int size) {
        this.rank = rank;
        this.size = size;
    }

    void begin() {
        step = Step.COPY_IN;
        pieceStart = 0;
    }

    /** Returns true once the collective is complete. Until then, {@code wait} says for whom it has to wait. */
    @DontInline
    boolean advance(CollSegment segment, CollCall call, CounterWait wait) {
        Collective kind = call.shape.collective();
        // The last share is the longest.
        while (pieceBytes(call, size - 1) > 0) {
            if (step == Step.COPY_IN) {
                copyIn(segment, call);
                enterBarrier(segment, Step.AWAIT_INPUT);
            }
            for (; nextToArrive < size; nextToArrive++) {
                if (nextToArrive != rank && !wait.hasReached(segment, nextToArrive, CollSegment.PHASE, phase)) {
                    return false;
                }
            }
            if (step == Step.AWAIT_INPUT && call.op instanceof BuiltInOp op) {
                reduceOwnShare(segment, call, op);
                if (kind != Collective.REDUCE_SCATTER) {
                    enterBarrier(segment, Step.AWAIT_RESULTS);
                    continue;
                }
            } else {
                copyOut(segment, call);
            }
            nextPiece(call);
        }
        return true;
    }

    private void enterBarrier(CollSegment segment, Step next) {
        step = next;
        nextToArrive = 0;
        segment.raise(CollSegment.PHASE, ++phase);
    }

    private void nextPiece(CollCall call) {
        step = Step.COPY_IN;
        area = area == CollSegment.AREAS ? area + CollSegment.AREA_BYTES : CollSegment.AREAS;
        pieceStart += pieceRoom(call) / call.shape.workingBytes();
    }

    private void copyIn(CollSegment segment, CollCall call) {
        Collective kind = call.shape.collective();
        if (kind.reduces()) {
            for (int owner = 0; owner < size; owner++) {
                if (owner != rank) {
                    publish(segment, call, position(call, owner), owner * pieceRoom(call), pieceBytes(call, owner));
                }
            }
        } else if (!kind.onlyRootSends || rank == call.shape.root()) {
            publish(segment, call, pieceStart, 0, pieceBytes(call, rank));
        }
    }

    private void publish(CollSegment segment, CollCall call, long position, int at, int bytes) {
        BufferOffset in = call.shape.in();
        Memory from = call.memoryAt(in);
        long offset = call.offsetAt(in) + position;
        int to = segment.own + area + at;
        if (call.op == null || !(from instanceof ArrayMemory array) || !array.tryPut(offset, segment.view, to, bytes)) {
            from.copyTo(offset, segment.view, to, bytes);
        }
    }

    @DontInline
    private void reduceOwnShare(CollSegment segment, CollCall call, BuiltInOp op) {
        Collective kind = call.shape.collective();
        ElementType element = op.type().first;
        Memory in = call.memoryAt(call.shape.in());
        Memory out = call.memoryAt(call.shape.out());
        long from = call.offsetAt(call.shape.in()) + position(call, rank);
        long to = call.offsetAt(call.shape.out())
                + (kind.splitsInput ? pieceStart * element.bytes() : position(call, rank));
        boolean keeps = !kind.onlyRootReceives || rank == call.shape.root();
        boolean shares = kind.onlyRootReceives ? !keeps : !kind.splitsInput;
        int at = area + rank * pieceRoom(call);
        int bytes = pieceBytes(call, rank);
        for (int done = 0; done < bytes; done += Accumulator.BYTES) {
            int count = Math.min(Accumulator.BYTES, bytes - done) / element.bytes();
            sum.load(element, in, from + done, count);
            for (int distance = 1; distance < size; distance++) {
                int peer = rank - distance + (distance > rank ? size : 0);
                operand.load(element, segment.view, CollSegment.blockOf(peer) + at + done, count);
                sum.add(op.reduction(), operand, count);
            }
            sum.finish(op.reduction(), count, size);
            if (shares) {
                sum.store(segment.view, resultsOf(rank) + at + done, count);
            }
            if (keeps) {
                sum.store(out, to + done, count);
            }
        }
    }

    private void copyOut(CollSegment segment, CollCall call) {
        Collective kind = call.shape.collective();
        int root = call.shape.root();
        if (kind.onlyRootSends ? rank == root : kind.onlyRootReceives && rank != root) {
            return;
        }
        Memory out = call.memoryAt(call.shape.out());
        long offset = call.offsetAt(call.shape.out());
        if (kind.onlyRootSends) {
            out.copyFrom(segment.view, CollSegment.blockOf(root) + area, offset + pieceStart, pieceBytes(call, root));
            return;
        }
        boolean hasOwnShare = kind.reduces() || call.buffers.length == 1;
        for (int owner = 0; owner < size; owner++) {
            if (owner != rank || !hasOwnShare) {
                int at = area
                        + (kind.reduces() ? resultsOf(owner) + owner * pieceRoom(call) : CollSegment.blockOf(owner));
                long to = offset + position(call, owner);
                int bytes = pieceBytes(call, owner);
                if (call.op == null
                        || !(out instanceof ArrayMemory array)
                        || !array.tryGet(segment.view, at, to, bytes)) {
                    out.copyFrom(segment.view, at, to, bytes);
                }
            }
        }
    }

    /**
     * The block in which a rank leaves its results. They overwrite the operand that it has read last, so its cache
     * holds those lines already. Between two ranks, each line then crosses once in each direction, and never just to be
     * overwritten. That also makes the JVM's copy as fast as {@code memcpy}, which is slow to link.
     */
    private int resultsOf(int owner) {
        return CollSegment.blockOf(owner + 1 < size ? owner + 1 : 0);
    }

    /** How many bytes of one share a piece holds at most. */
    private int pieceRoom(CollCall call) {
        return call.op == null ? CollSegment.AREA_BYTES : (CollSegment.AREA_BYTES / size) & -CollSegment.LINE;
    }

    private int pieceBytes(CollCall call, int owner) {
        long rest = shareStart(call, owner + 1) - shareStart(call, owner) - pieceStart;
        return Math.clamp(rest * call.shape.workingBytes(), 0, pieceRoom(call));
    }

    /** Where in the whole vector the current piece of a rank's share starts, in bytes. */
    private long position(CollCall call, int owner) {
        return (shareStart(call, owner) + pieceStart) * call.shape.workingBytes();
    }

    /** In elements. Where the call has a block for each rank, that is its share. */
    private long shareStart(CollCall call, int owner) {
        return call.op == null || call.shape.collective().splitsInput
                ? owner * call.shape.count()
                : call.shape.count() * owner / size;
    }
}
