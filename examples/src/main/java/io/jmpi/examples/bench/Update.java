package io.jmpi.examples.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/** An atomic update of longs at rank 1 by rank 0. */
final class Update extends OneSided {
    /** The call that is timed. Each is the factory of its benchmark's pattern. */
    enum Call {
        ACCUMULATE,
        FETCH_AND_OP,
        COMPARE_AND_SWAP;

        Pattern pattern(Communicator world, Slots slots) {
            return new Update(world, slots, this);
        }
    }

    private final Call call;
    private final MpiBuffer expected = MpiBuffer.of(new long[1]);

    private Update(Communicator world, Slots slots, Call call) {
        super(world, slots, 0);
        this.call = call;
    }

    /** Rank 0 has its operands in its outgoing buffer, and fetches into its incoming one. */
    @Override
    void access(int slot, long offset) {
        switch (call) {
            case ACCUMULATE -> window.accumulate(outgoing[0], peer, offset, Op.SUM);
            case FETCH_AND_OP -> window.fetchAndOp(outgoing[0], incoming[0], peer, offset, Op.SUM);
            case COMPARE_AND_SWAP -> window.compareAndSwap(outgoing[0], expected, incoming[0], peer, offset);
        }
    }

    @Override
    public void prepare(int round) {
        fill(outgoing[0], i -> operand(round, i));
        fill(incoming[0], i -> leads ? 0 : element(round, i));
        fill(expected, i -> element(round, i));
    }

    @Override
    public boolean verify(int round) {
        if (leads) {
            return call == Call.ACCUMULATE || holds(incoming[0], i -> element(round, i));
        }
        return holds(incoming[0], i -> operand(round, i) + (call == Call.COMPARE_AND_SWAP ? 0 : element(round, i)));
    }

    private static long element(int round, long index) {
        return Slots.scramble(Slots.scramble(round + 1L) + index) | 1;
    }

    private static void fill(MpiBuffer buffer, LongUnaryOperator value) {
        Contents.write(buffer, memory -> {
            for (long i = 0; i < buffer.count(); i++) {
                memory.setAtIndex(JAVA_LONG_UNALIGNED, i, value.applyAsLong(i));
            }
        });
    }

    private static long operand(int round, long index) {
        return Slots.scramble(element(round, index)) | 1;
    }

    private static boolean holds(MpiBuffer buffer, LongUnaryOperator value) {
        return Contents.test(
                buffer,
                memory -> LongStream.range(0, buffer.count())
                        .allMatch(i -> memory.getAtIndex(JAVA_LONG_UNALIGNED, i) == value.applyAsLong(i)));
    }
}
