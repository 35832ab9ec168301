package io.jmpi.train;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.accelerator.ElementType;

/**
 * Averages floats with half the bytes on the wire. An allReduce of 16-bit floats would not do, since most of its
 * algorithms pass partial sums on as floats. Here each rank is sent one block of everybody's values, averages it in
 * floats, and sends it back: so a value is rounded twice, however many ranks there are.
 *
 * <p>The subclasses differ only in where they compute. They give the same bits, so each rank may use either.
 */
abstract class Compressor {
    final int ranks;
    final ElementType half;

    /** The most floats that it averages at a time. */
    final long maxCount;

    private final Communicator communicator;
    private final MpiBuffer outgoing;
    private final MpiBuffer incoming;

    /** Works on {@code count} floats at a time. */
    Compressor(Scratch scratch, Communicator communicator, Datatype wire, long count) {
        this.communicator = communicator;
        this.ranks = communicator.size();
        this.half = elementOf(wire);
        this.maxCount = Math.ceilDiv(Math.max(1, count), ranks) * ranks;
        this.outgoing = scratch.allocate(wire, maxCount);
        this.incoming = scratch.allocate(wire, maxCount);
    }

    static ElementType elementOf(Datatype wire) {
        return wire.equals(Datatype.FLOAT16) ? ElementType.FLOAT16 : ElementType.BFLOAT16;
    }

    final void average(MpiBuffer values) {
        for (long done = 0; done < values.count(); done += maxCount) {
            averagePart(values.slice(done, Math.min(maxCount, values.count() - done)));
        }
    }

    /** Rounds all the values into the start of {@code halves}. */
    abstract void narrow(MpiBuffer values, MpiBuffer halves);

    /** Adds one block from each rank, from the first to the last, and divides by their number. */
    abstract void averageBlocks(MpiBuffer blocks, MpiBuffer result);

    /** The reverse of {@link #narrow}. */
    abstract void widen(MpiBuffer halves, MpiBuffer values);

    /** The padding of the last block is averaged too, and then ignored. */
    private void averagePart(MpiBuffer values) {
        long block = Math.ceilDiv(values.count(), ranks);
        MpiBuffer all = outgoing.slice(0, block * ranks);
        MpiBuffer own = all.slice(block * communicator.rank(), block);
        MpiBuffer blocks = incoming.slice(0, all.count());
        narrow(values, all);
        communicator.allToAll(all, blocks);
        averageBlocks(blocks, own);
        communicator.allGather(own, all);
        widen(all, values);
    }
}
