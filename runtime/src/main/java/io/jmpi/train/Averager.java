package io.jmpi.train;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Averages buckets one after the other, all through the same memory, which therefore stays in the cache. */
final class Averager implements AutoCloseable {
    private final Communicator communicator;
    private final MpiBuffer fused;
    private final @Nullable Compressor compressor;

    Averager(Mpi mpi, Communicator communicator, List<Bucket> buckets, long bucketBytes, @Nullable Datatype wire) {
        long fusedBytes = 0;
        long floats = 0;
        for (Bucket bucket : buckets) {
            fusedBytes = Math.max(
                    fusedBytes,
                    bucket.isFused() ? bucket.count() * bucket.datatype().byteSize() : 0);
            floats = Math.max(floats, Math.min(bucket.count(), bucketBytes / Float.BYTES));
        }
        this.communicator = communicator;
        this.fused = mpi.allocate(Datatype.BYTE, fusedBytes);
        this.compressor = wire == null ? null : new Compressor(mpi, communicator, wire, floats);
    }

    /** {@code gradients} are the bucket's, in its order. */
    void average(Bucket bucket, List<MpiBuffer> gradients) {
        try {
            if (!bucket.isFused()) {
                average(gradients.getFirst());
                return;
            }
            long position = 0;
            for (MpiBuffer gradient : gradients) {
                position = gradient.packInto(fused, position);
            }
            average(fused.slice(0, position).as(bucket.datatype()));
            position = 0;
            for (MpiBuffer gradient : gradients) {
                position = gradient.unpackFrom(fused, position);
            }
        } catch (IllegalStateException gone) {
            throw new MpiException(
                    "the gradients of tensors " + bucket.tensors().reversed() + " could not be averaged: "
                            + gone.getMessage(),
                    gone);
        }
    }

    @Override
    public void close() {
        fused.close();
        if (compressor != null) {
            compressor.close();
        }
    }

    private void average(MpiBuffer values) {
        if (compressor != null && values.datatype().equals(Datatype.FLOAT)) {
            compressor.average(values);
        } else {
            communicator.allReduce(values, Op.AVG);
        }
    }
}
