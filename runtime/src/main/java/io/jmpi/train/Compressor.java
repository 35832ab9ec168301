package io.jmpi.train;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.runtime.op.Kernels;
import java.lang.foreign.MemorySegment;

/**
 * Averages floats with half the bytes on the wire. An allReduce of 16-bit floats would not do, since most of its
 * algorithms pass partial sums on as floats. Here each rank is sent one block of everybody's values, averages it in
 * floats, and sends it back: so a value is rounded twice, however many ranks there are.
 */
final class Compressor implements AutoCloseable {
    private final Communicator communicator;
    private final ElementType half;
    private final long maxCount;
    private final MpiBuffer floats;
    private final MpiBuffer outgoing;
    private final MpiBuffer incoming;

    /** Works on {@code count} floats at a time. */
    Compressor(Mpi mpi, Communicator communicator, Datatype wire, long count) {
        this.communicator = communicator;
        this.half = wire.equals(Datatype.FLOAT16) ? ElementType.FLOAT16 : ElementType.BFLOAT16;
        this.maxCount = blockOf(Math.max(1, count)) * communicator.size();
        this.floats = mpi.allocate(Datatype.FLOAT, Math.max(maxCount, 2 * blockOf(maxCount)));
        this.outgoing = mpi.allocate(wire, maxCount);
        this.incoming = mpi.allocate(wire, maxCount);
    }

    void average(MpiBuffer values) {
        for (long done = 0; done < values.count(); done += maxCount) {
            averagePart(values.slice(done, Math.min(maxCount, values.count() - done)));
        }
    }

    @Override
    public void close() {
        floats.close();
        outgoing.close();
        incoming.close();
    }

    /** The padding of the last block is averaged too, and then ignored. */
    private void averagePart(MpiBuffer values) {
        long count = values.count();
        long block = blockOf(count);
        MpiBuffer all = outgoing.slice(0, block * communicator.size());
        MpiBuffer own = all.slice(block * communicator.rank(), block);
        // Native memory may be a mapped file, on which a kernel would crash the JVM if the file were cut short.
        boolean staged = values.kind() != MemoryKind.HOST || values.segment().isNative();
        MpiBuffer reachable = staged ? floats.slice(0, count) : values;

        if (staged) {
            values.copyTo(reachable);
        }
        Kernels.narrow(half, reachable.segment(), 0, all.segment(), 0, count);
        communicator.allToAll(all, incoming.slice(0, all.count()));
        averageBlocks(own.segment(), block);
        communicator.allGather(own, all);
        Kernels.widen(half, all.segment(), 0, reachable.segment(), 0, count);
        if (staged) {
            values.copyFrom(reachable);
        }
    }

    private void averageBlocks(MemorySegment result, long block) {
        MemorySegment sum = floats.slice(0, block).segment();
        MemorySegment term = floats.slice(block, block).segment();
        int ranks = communicator.size();
        Kernels.widen(half, incoming.segment(), 0, sum, 0, block);
        for (int rank = 1; rank < ranks; rank++) {
            Kernels.widen(half, incoming.segment(), rank * block * half.bytes(), term, 0, block);
            Kernels.combine(ReduceOp.SUM, ElementType.FLOAT32, sum, 0, term, 0, sum, 0, block);
        }
        for (long i = 0; i < block; i++) {
            sum.setAtIndex(JAVA_FLOAT, i, sum.getAtIndex(JAVA_FLOAT, i) / ranks);
        }
        Kernels.narrow(half, sum, 0, result, 0, block);
    }

    private long blockOf(long count) {
        return Math.ceilDiv(count, communicator.size());
    }
}
