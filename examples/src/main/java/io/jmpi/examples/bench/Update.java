package io.jmpi.examples.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/** An atomic update of longs at rank 1 by rank 0. */
abstract class Update extends OneSided {
    /** Where rank 0 has its operands, and what it fetches. */
    final MpiBuffer operands;

    final MpiBuffer fetched;

    Update(Communicator world, Slots slots) {
        super(world, slots, 0);
        this.operands = outgoing[0];
        this.fetched = incoming[0];
    }

    /** What the target's element becomes. */
    long combine(long element, long operand) {
        return element + operand;
    }

    boolean fetches() {
        return true;
    }

    @Override
    public void prepare(int round) {
        fill(operands, i -> operand(round, i));
        fill(incoming[0], i -> leads ? 0 : element(round, i));
    }

    @Override
    public final boolean verify(int round) {
        if (leads) {
            return !fetches() || holds(fetched, i -> element(round, i));
        }
        return holds(incoming[0], i -> combine(element(round, i), operand(round, i)));
    }

    static long element(int round, long index) {
        return Slots.scramble(Slots.scramble(round + 1L) + index) | 1;
    }

    static void fill(MpiBuffer buffer, LongUnaryOperator value) {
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

    static final class Accumulate extends Update {
        Accumulate(Communicator world, Slots slots) {
            super(world, slots);
        }

        @Override
        void access(int slot, long offset) {
            window.accumulate(operands, peer, offset, Op.SUM);
        }

        @Override
        boolean fetches() {
            return false;
        }
    }

    static final class FetchAndOp extends Update {
        FetchAndOp(Communicator world, Slots slots) {
            super(world, slots);
        }

        @Override
        void access(int slot, long offset) {
            window.fetchAndOp(operands, fetched, peer, offset, Op.SUM);
        }
    }

    static final class CompareAndSwap extends Update {
        private final MpiBuffer expected = MpiBuffer.of(new long[1]);

        CompareAndSwap(Communicator world, Slots slots) {
            super(world, slots);
        }

        @Override
        void access(int slot, long offset) {
            window.compareAndSwap(operands, expected, fetched, peer, offset);
        }

        @Override
        public void prepare(int round) {
            super.prepare(round);
            fill(expected, i -> element(round, i));
        }

        @Override
        long combine(long element, long operand) {
            return operand;
        }
    }
}
