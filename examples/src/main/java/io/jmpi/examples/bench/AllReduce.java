package io.jmpi.examples.bench;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import java.lang.foreign.MemorySegment;

/** A sum of floats from one buffer into another. */
final class AllReduce implements Pattern {
    private final Communicator world;
    private final MpiBuffer in;
    private final MpiBuffer out;

    AllReduce(Communicator world, Slots slots) {
        this.world = world;
        this.in = slots.outgoing().getFirst();
        this.out = slots.incoming().getFirst();
    }

    @Override
    public long messages() {
        return 1;
    }

    @Override
    public void iterate() {
        world.allReduce(in, out, Op.SUM);
    }

    @Override
    public void prepare(int round) {
        Contents.write(in, terms -> {
            for (long i = 0; i < in.count(); i++) {
                terms.setAtIndex(JAVA_FLOAT_UNALIGNED, i, (float) term(world.rank(), round, i));
            }
        });
        Contents.write(out, sums -> sums.fill((byte) 0));
    }

    @Override
    public boolean verify(int round) {
        return Contents.test(out, sums -> areRight(sums, round));
    }

    private boolean areRight(MemorySegment sums, int round) {
        for (long i = 0; i < out.count(); i++) {
            int expected = 0;
            for (int rank = 0; rank < world.size(); rank++) {
                expected += term(rank, round, i);
            }
            if (sums.getAtIndex(JAVA_FLOAT_UNALIGNED, i) != (float) expected) {
                return false;
            }
        }
        return true;
    }

    /** From 1 to 256, so that up to 65,536 ranks' sum is exact in any order, and never the 0 that it overwrites. */
    private static int term(int rank, int round, long index) {
        return 1 + (int) (Slots.scramble(Slots.scramble((long) rank << Integer.SIZE | round) + index) & 0xFF);
    }
}
