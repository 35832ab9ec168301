package io.jmpi.runtime.coll;

import io.jmpi.mtl.memory.AllocatedMemory;
import io.jmpi.mtl.memory.Memory;
import io.jmpi.runtime.reduce.Element;
import io.jmpi.runtime.reduce.Kernels;
import io.jmpi.runtime.reduce.Operator;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/**
 * The arithmetic of the reduction in hand, in a fixed amount of scratch memory. Partial results are kept in the
 * <em>working</em> type: float for 16-bit floats, which are thus rounded only once, and otherwise the element itself.
 */
final class Reduction {
    /** The most bytes of the user's elements that one step handles: small enough to stay in a core's cache. */
    static final int BLOCK_BYTES = 512 << 10;

    /** Where in the scratch a partial result lies, in the working type. */
    static final long PARTIAL = 0;

    /** Where a peer's contribution lands. */
    static final long INCOMING = PARTIAL + 2 * BLOCK_BYTES;

    /** Where 16-bit floats pause on their way to or from the working type. */
    private static final long WIDENED = INCOMING + 2 * BLOCK_BYTES;

    static final long SCRATCH_BYTES = WIDENED + 2 * BLOCK_BYTES;

    final AllocatedMemory scratch;

    private Operator operator = Operator.SUM;
    private Element element = Element.INT8;
    private Element working = Element.INT8;

    Reduction(AllocatedMemory scratch) {
        this.scratch = scratch;
    }

    void prepare(Operator nextOperator, Element nextElement) {
        // Storing a reference costs a barrier for the collector, and programs repeat themselves.
        if (operator != nextOperator || element != nextElement) {
            operator = nextOperator;
            element = nextElement;
            working = nextElement.isHalf() ? Element.FLOAT32 : nextElement;
        }
    }

    int elementBytes() {
        return element.bytes();
    }

    int workingBytes() {
        return working.bytes();
    }

    /** Makes the user's elements the partial result. */
    void load(Memory from, long offset, long count) {
        if (!element.isHalf()) {
            from.copyTo(offset, scratch.address() + PARTIAL, count * element.bytes());
        } else if (from.isOnDevice()) {
            from.copyTo(offset, scratch.address() + WIDENED, count * element.bytes());
            Kernels.widen(element, scratch.segment(), WIDENED, scratch.segment(), PARTIAL, count);
        } else {
            Kernels.widen(element, segmentOf(from), offset, scratch.segment(), PARTIAL, count);
        }
    }

    /** Gives the user the partial result. */
    void store(Memory to, long offset, long count) {
        if (!element.isHalf()) {
            to.copyFrom(scratch.address() + PARTIAL, offset, count * element.bytes());
        } else if (to.isOnDevice()) {
            Kernels.narrow(element, scratch.segment(), PARTIAL, scratch.segment(), WIDENED, count);
            to.copyFrom(scratch.address() + WIDENED, offset, count * element.bytes());
        } else {
            Kernels.narrow(element, scratch.segment(), PARTIAL, segmentOf(to), offset, count);
        }
    }

    /** Adds a peer's partial result to ours. Both sides put the lower rank's first, and so get the same bits. */
    void addPartial(boolean fromLowerRank, long count) {
        combine(fromLowerRank ? INCOMING : PARTIAL, fromLowerRank ? PARTIAL : INCOMING, count);
    }

    /** Adds a peer's own elements to the partial result. */
    void addElements(long count) {
        if (element.isHalf()) {
            Kernels.widen(element, scratch.segment(), INCOMING, scratch.segment(), WIDENED, count);
        }
        combine(PARTIAL, element.isHalf() ? WIDENED : INCOMING, count);
    }

    /** Whether {@link #addElementsInPlace} can stand in for a load, additions and a store. */
    boolean worksInPlace(Memory in, Memory out) {
        return !element.isHalf() && kernelsReach(in) && kernelsReach(out);
    }

    /** Adds a peer's own elements to the user's, with no partial result between. */
    void addElementsInPlace(Memory left, long leftOffset, Memory out, long outOffset, long count) {
        Kernels.combine(
                operator,
                element,
                segmentOf(left),
                leftOffset,
                scratch.segment(),
                INCOMING,
                segmentOf(out),
                outOffset,
                count);
    }

    private void combine(long left, long right, long count) {
        MemorySegment segment = scratch.segment();
        Kernels.combine(operator, working, segment, left, segment, right, segment, PARTIAL, count);
    }

    private static boolean kernelsReach(Memory memory) {
        return memory.segment() != null && !memory.isOnDevice();
    }

    private static MemorySegment segmentOf(Memory memory) {
        return Objects.requireNonNull(memory.segment());
    }
}
