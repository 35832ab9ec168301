package io.jmpi.examples.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import java.lang.foreign.MemorySegment;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A collective from one buffer into another. Reductions sum floats. The root of a gather or a reduce is the last rank.
 */
final class CollectivePattern implements Pattern {
    private final Communicator world;
    private final MpiBuffer in;
    private final @Nullable MpiBuffer out;
    private final Runnable call;
    private final Expectation expectation;

    /** What belongs at an index of the output. */
    private interface Expectation {
        int at(int round, long index);
    }

    /** {@code out} is null at a rank that receives nothing. */
    private CollectivePattern(
            Communicator world, MpiBuffer in, @Nullable MpiBuffer out, Runnable call, Expectation expectation) {
        this.world = world;
        this.in = in;
        this.out = out;
        this.call = call;
        this.expectation = expectation;
    }

    static Pattern barrier(Communicator world, Slots slots) {
        return new CollectivePattern(world, slots.in(), null, world::barrier, (_, _) -> 0);
    }

    static Pattern broadcast(Communicator world, Slots slots) {
        MpiBuffer in = slots.in();
        MpiBuffer out = world.rank() == 0 ? null : slots.out();
        MpiBuffer data = out == null ? in : out;
        return new CollectivePattern(world, in, out, () -> world.broadcast(data, 0), (round, i) -> term(0, round, i));
    }

    static Pattern reduce(Communicator world, Slots slots) {
        int root = world.size() - 1;
        MpiBuffer in = slots.in();
        MpiBuffer out = world.rank() == root ? slots.out() : null;
        return new CollectivePattern(
                world, in, out, () -> world.reduce(in, out, Op.SUM, root), (round, i) -> sum(world, round, i));
    }

    static Pattern allReduce(Communicator world, Slots slots) {
        MpiBuffer in = slots.in();
        MpiBuffer out = slots.out();
        return new CollectivePattern(
                world, in, out, () -> world.allReduce(in, out, Op.SUM), (round, i) -> sum(world, round, i));
    }

    static Pattern reduceScatter(Communicator world, Slots slots) {
        MpiBuffer in = slots.in();
        MpiBuffer out = lastBlock(world, slots.out());
        return new CollectivePattern(
                world,
                in,
                out,
                () -> world.reduceScatter(in, out, Op.SUM),
                (round, i) -> sum(world, round, world.rank() * out.count() + i));
    }

    static Pattern gather(Communicator world, Slots slots) {
        int root = world.size() - 1;
        MpiBuffer in = lastBlock(world, slots.in());
        MpiBuffer out = world.rank() == root ? slots.out() : null;
        return new CollectivePattern(world, in, out, () -> world.gather(in, out, root), gathered(in.count(), 0));
    }

    static Pattern scatter(Communicator world, Slots slots) {
        MpiBuffer in = slots.in();
        MpiBuffer out = lastBlock(world, slots.out());
        return new CollectivePattern(
                world,
                in,
                out,
                () -> world.scatter(in, out, 0),
                (round, i) -> term(0, round, world.rank() * out.count() + i));
    }

    static Pattern allGather(Communicator world, Slots slots) {
        MpiBuffer in = lastBlock(world, slots.in());
        MpiBuffer out = slots.out();
        return new CollectivePattern(world, in, out, () -> world.allGather(in, out), gathered(in.count(), 0));
    }

    static Pattern allToAll(Communicator world, Slots slots) {
        MpiBuffer in = slots.in();
        MpiBuffer out = slots.out();
        long block = in.count() / world.size();
        return new CollectivePattern(
                world, in, out, () -> world.allToAll(in, out), gathered(block, world.rank() * block));
    }

    @Override
    public void iterate() {
        call.run();
    }

    @Override
    public void prepare(int round) {
        Contents.write(in, terms -> {
            for (long i = 0; i < in.count(); i++) {
                if (hasFloats()) {
                    terms.setAtIndex(JAVA_FLOAT_UNALIGNED, i, (float) term(world.rank(), round, i));
                } else {
                    terms.set(JAVA_BYTE, i, (byte) term(world.rank(), round, i));
                }
            }
        });
        if (out != null) {
            Contents.write(out, results -> results.fill((byte) 0));
        }
    }

    @Override
    public boolean verify(int round) {
        MpiBuffer output = out;
        return output == null
                || Contents.test(
                        output,
                        results -> LongStream.range(0, output.count())
                                .allMatch(i -> read(results, i) == (float) expectation.at(round, i)));
    }

    private float read(MemorySegment results, long index) {
        return hasFloats() ? results.getAtIndex(JAVA_FLOAT_UNALIGNED, index) : results.get(JAVA_BYTE, index);
    }

    private boolean hasFloats() {
        return in.datatype().equals(Datatype.FLOAT);
    }

    private static MpiBuffer lastBlock(Communicator world, MpiBuffer blocks) {
        long count = blocks.count() / world.size();
        return blocks.slice(blocks.count() - count, count);
    }

    /** A block from each rank, from that far into its input. */
    private static Expectation gathered(long block, long skipped) {
        return (round, index) -> term((int) (index / block), round, skipped + index % block);
    }

    private static int sum(Communicator world, int round, long index) {
        int sum = 0;
        for (int rank = 0; rank < world.size(); rank++) {
            sum += term(rank, round, index);
        }
        return sum;
    }

    /** From 1 to 64: it fits a byte, sums are exact in any order, and it is never the 0 that it overwrites. */
    private static int term(int rank, int round, long index) {
        return 1 + (int) (Slots.scramble(Slots.scramble((long) rank << Integer.SIZE | round) + index) & 0x3F);
    }
}
