package io.jmpi.train;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.accelerator.AcceleratorException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Averages buckets one after the other, all through the same memory, which on the host therefore stays in the cache. A
 * bucket whose gradients lie on one GPU stays there. The collectives are the same wherever it lies.
 */
final class Averager implements AutoCloseable {
    private final Communicator communicator;
    private final @Nullable Datatype wire;
    private final Workspaces workspaces;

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
        this.wire = wire;
        this.workspaces = new Workspaces(mpi, communicator, fusedBytes, floats);
    }

    /**
     * Allocates and loads what a bucket needs if its gradients lie where these tensors do. A driver may wait for the
     * device's kernels in either, which it should not do in the middle of a backward pass.
     */
    void prepare(Bucket bucket, List<MpiBuffer> tensors) {
        if (bucket.isFused()) {
            var _ = workspaces.packerFor(tensors);
        }
        if (wire != null && bucket.datatype().equals(Datatype.FLOAT)) {
            var _ = workspaces.compressorFor(tensors, wire);
        }
    }

    /** {@code gradients} are the bucket's, in its order. */
    void average(Bucket bucket, List<MpiBuffer> gradients) {
        try {
            if (!bucket.isFused()) {
                average(gradients.getFirst());
                return;
            }
            Packer packer = workspaces.packerFor(gradients);
            average(packer.pack(gradients).as(bucket.datatype()));
            packer.unpack(gradients);
        } catch (IllegalStateException | AcceleratorException e) {
            throw new MpiException(
                    "the gradients of tensors " + bucket.tensors().reversed() + " could not be averaged: "
                            + e.getMessage(),
                    e);
        }
    }

    @Override
    public void close() {
        workspaces.close();
    }

    private void average(MpiBuffer values) {
        if (wire != null && values.datatype().equals(Datatype.FLOAT)) {
            workspaces.compressorFor(List.of(values), wire).average(values);
        } else {
            communicator.allReduce(values, Op.AVG);
        }
    }
}
