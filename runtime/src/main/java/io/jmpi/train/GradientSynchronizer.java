package io.jmpi.train;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.runtime.comm.StreamWait;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.DeviceStream;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Replaces each rank's gradients by their average over all ranks, in the background while the backward pass goes on.
 * All ranks get the same bits. Thread-safe.
 *
 * {@snippet :
 * try (GradientSynchronizer synchronizer = GradientSynchronizer.builder(mpi, world).build(parameters)) {
 *     for (long step = 0; step < steps; step++) {
 *         for (int tensor = parameters.size() - 1; tensor >= 0; tensor--) {
 *             synchronizer.ready(tensor, backward(tensor));
 *         }
 *         synchronizer.await();
 *         update();
 *     }
 * }
 * }
 *
 * <p>Small tensors are fused into buckets. Buckets go in the order of a backward pass, from the last tensor to the
 * first, each as soon as it and those before it are ready. Tensors may become ready in any order, and in a different
 * one on each rank.
 *
 * <p>Gradients on a GPU are fused there, and on CUDA they are compressed and averaged there too. Ranks may differ in
 * their kinds of memory.
 *
 * <p>After a failure some gradients are averages and some are not, and the step may have succeeded on other ranks.
 * Close the synchronizer, shrink the communicator, and build another.
 */
public final class GradientSynchronizer implements AutoCloseable {
    private static final Set<Datatype> TYPES =
            Set.of(Datatype.FLOAT, Datatype.DOUBLE, Datatype.FLOAT16, Datatype.BFLOAT16);

    /** A segment that this thread may not touch is confined, so the background thread may not touch it either. */
    private static final Thread ANOTHER_THREAD = Thread.ofVirtual().unstarted(() -> {});

    private final List<TensorShape> shapes;
    private final List<Bucket> buckets;
    private final Communicator parent;
    private final Communicator communicator;
    private final Averager averager;
    private final Pipeline pipeline = new Pipeline(this::revoke);
    private final Object lock = new Object();

    // The step under way. Guarded by the lock.
    private final @Nullable Gradient[] gradients;
    private int started;
    private long stepsEnded;
    private boolean closed;

    private record TensorShape(Datatype datatype, long count) {
        static TensorShape of(MpiBuffer tensor) {
            return new TensorShape(tensor.datatype(), tensor.count());
        }

        @Override
        public String toString() {
            return count + " " + datatype;
        }
    }

    /**
     * A gradient that has been handed over.
     *
     * @param buffer has no stream, since a call that was given one would wait for the later kernels too
     * @param event follows the kernel that writes it; null if it came without a stream
     */
    private record Gradient(MpiBuffer buffer, @Nullable DeviceEvent event) {}

    private GradientSynchronizer(Builder builder, List<MpiBuffer> parameters, long bucketBytes) {
        shapes = parameters.stream().map(TensorShape::of).toList();
        buckets = Bucket.plan(parameters, bucketBytes);
        gradients = new Gradient[shapes.size()];
        parent = builder.communicator;
        communicator = parent.dup();
        averager = new Averager(builder.mpi, communicator, buckets, bucketBytes, builder.wire);
        try {
            buckets.forEach(bucket -> averager.prepare(bucket, bucket.select(parameters)));
        } catch (RuntimeException | Error e) {
            averager.close();
            communicator.close();
            throw e;
        }
    }

    /** Starts to describe a synchronizer for the ranks of a communicator of that {@code mpi}. */
    public static Builder builder(Mpi mpi, Communicator communicator) {
        return new Builder(Objects.requireNonNull(mpi, "mpi"), Objects.requireNonNull(communicator, "communicator"));
    }

    /**
     * Hands over one tensor's gradient for this step, and returns at once. The buffer belongs to jmpi until {@link
     * #await} has returned, or {@link #close} has. It may differ from step to step, and lie in any memory but a
     * confined arena's. If it has {@linkplain MpiBuffer#withStream a stream}, the kernel that writes it need only have
     * been queued: the average follows the work that is on the stream now, and runs alongside what is queued later.
     *
     * @param tensor its index in the list that the synchronizer was built from
     * @throws IllegalStateException if that tensor is ready already in this step
     */
    public void ready(int tensor, MpiBuffer gradient) {
        check(tensor, gradient);
        try {
            handOver(tensor, gradient, markStreams(List.of(gradient)));
        } catch (Error e) {
            close();
            throw e;
        }
    }

    private static @Nullable DeviceEvent markStreams(List<MpiBuffer> buffers) {
        return DeviceStream.markAll(buffers.stream().map(RuntimeAccess::refOf).toList());
    }

    private void handOver(int tensor, MpiBuffer gradient, @Nullable DeviceEvent event) {
        synchronized (lock) {
            checkOpen();
            if (gradients[tensor] != null) {
                throw new IllegalStateException(
                        "tensor " + tensor + " is ready already; end each step with await before starting the next");
            }
            gradients[tensor] = new Gradient(RuntimeAccess.withoutStream(gradient), event);
            while (started < buckets.size() && tryStart(buckets.get(started))) {
                started++;
            }
        }
    }

    /**
     * Ends the step: waits until every gradient holds the average. If the wait is interrupted, the step stays pending.
     *
     * @throws IllegalStateException if a tensor is not ready. Give zeros for one that a step did not use
     * @throws MpiException if a rank has failed, has given the step up or has revoked the communicator, or if a
     *     gradient's memory was freed or its mapped file cut short
     */
    public void await() {
        await(Waiter.FOREVER);
    }

    /** As {@link #await()}, or throws {@link io.jmpi.MpiTimeoutException} and leaves the step pending. */
    public void await(Duration timeout) {
        await(Waiter.nanosOf(timeout));
    }

    /**
     * A whole step, for a backward pass that yields all gradients at once. If it fails or is interrupted, it closes the
     * synchronizer, so nothing touches the gradients afterwards.
     */
    public void average(List<MpiBuffer> all) {
        if (all.size() != shapes.size()) {
            throw new IllegalArgumentException(
                    "there are " + all.size() + " gradients for " + shapes.size() + " tensors; give one for each");
        }
        for (int tensor = 0; tensor < all.size(); tensor++) {
            check(tensor, all.get(tensor));
        }
        try {
            DeviceEvent event = markStreams(all);
            for (int tensor = all.size() - 1; tensor >= 0; tensor--) {
                handOver(tensor, all.get(tensor), event);
            }
            await(Waiter.FOREVER);
        } catch (RuntimeException | Error e) {
            close();
            throw e;
        }
    }

    /**
     * Frees the thread and the memory. A step that is under way is given up, and fails on the other ranks too. Nothing
     * touches its gradients afterwards. A second call does nothing.
     */
    @Override
    public void close() {
        boolean midStep;
        synchronized (lock) {
            if (closed) {
                return;
            }
            closed = true;
            midStep = started > 0;
        }
        try {
            if (midStep) {
                revoke();
            }
        } finally {
            pipeline.close();
        }
        averager.close();
        communicator.close();
    }

    private void await(long timeoutNanos) {
        try {
            awaitStep(timeoutNanos);
        } catch (Error e) {
            close();
            throw e;
        }
    }

    private void awaitStep(long timeoutNanos) {
        long step;
        synchronized (lock) {
            checkOpen();
            step = stepsEnded;
            int missing = Arrays.asList(gradients).indexOf(null);
            if (missing >= 0) {
                throw new IllegalStateException(
                        "tensor " + missing + " is not ready, so the step cannot end; call ready"
                                + " for every tensor first, with zeros for one that the step did not use");
            }
        }
        pipeline.await(timeoutNanos, () -> {
            if (parent.isRevoked()) {
                revoke();
            }
        });
        synchronized (lock) {
            // Another thread may have awaited this step too, and begun the next.
            if (step == stepsEnded) {
                stepsEnded++;
                Arrays.fill(gradients, null);
                started = 0;
            }
        }
    }

    private boolean tryStart(Bucket bucket) {
        // The tensor that a backward pass completes last is the likeliest to be missing.
        if (bucket.tensors().reversed().stream().anyMatch(tensor -> gradients[tensor] == null)) {
            return false;
        }
        List<Gradient> members = bucket.tensors().stream()
                .map(tensor -> Objects.requireNonNull(gradients[tensor]))
                .toList();
        pipeline.submit(() -> {
            awaitKernels(bucket, members);
            averager.average(bucket, members.stream().map(Gradient::buffer).toList());
        });
        return true;
    }

    /** The last event comes first, since the earlier ones of its stream then need no call of the driver. */
    private void awaitKernels(Bucket bucket, List<Gradient> members) {
        List<DeviceEvent> events = members.reversed().stream()
                .flatMap(member -> Stream.ofNullable(member.event))
                .distinct()
                .toList();
        if (!events.isEmpty()) {
            StreamWait.await(
                    RuntimeAccess.coreOf(communicator),
                    DeviceEvent.allOf(events),
                    "the average of tensor " + bucket.tensors().getLast(),
                    /* needsAll */ true,
                    Waiter.FOREVER,
                    0);
        }
    }

    private void revoke() {
        try {
            communicator.revoke();
        } catch (IllegalStateException ignored) {
            // The Mpi is closed, which has ended the step.
        }
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("this synchronizer is closed; use it only inside its try block");
        }
    }

    private void check(int tensor, MpiBuffer gradient) {
        if (tensor < 0 || tensor >= shapes.size()) {
            throw new IndexOutOfBoundsException("there is no tensor " + tensor + "; give 0 to " + (shapes.size() - 1));
        }
        if (!TensorShape.of(gradient).equals(shapes.get(tensor))) {
            throw new IllegalArgumentException(
                    "tensor " + tensor + " has " + shapes.get(tensor) + ", but its gradient has "
                            + TensorShape.of(gradient) + "; number the tensors as in the list that was given to build");
        }
        MemorySegment segment = gradient.kind() == MemoryKind.DEVICE ? null : gradient.segment();
        if (segment != null && (segment.isReadOnly() || !segment.isAccessibleBy(ANOTHER_THREAD))) {
            throw new IllegalArgumentException("the gradient of tensor " + tensor + " is "
                    + (segment.isReadOnly()
                            ? "read-only; give the buffer that the average is to be written to"
                            : "in a confined arena, which the background cannot touch; use Arena.ofShared"));
        }
    }

    /** The options of a synchronizer, which all ranks must set to the same values. Not thread-safe. */
    public static final class Builder {
        private static final long HOST_BUCKET_BYTES = 1 << 20;

        /** A collective on a GPU has a far higher fixed cost, and no cache to stay in. */
        private static final long GPU_BUCKET_BYTES = 25 << 20;

        private static final long UNSET = 0;

        private final Mpi mpi;
        private final Communicator communicator;
        private long bucketBytes = UNSET;
        private @Nullable Datatype wire;

        private Builder(Mpi mpi, Communicator communicator) {
            this.mpi = mpi;
            this.communicator = communicator;
        }

        /**
         * Sets the most bytes that are fused into one collective. A tensor of over a quarter of that is averaged where
         * it lies. Default: 25 MiB if the parameters of all ranks lie on GPUs, and otherwise 1 MiB.
         */
        public Builder bucketBytes(long bytes) {
            if (bytes < 1) {
                throw new IllegalArgumentException("a bucket cannot have " + bytes + " bytes; give 1 or more");
            }
            bucketBytes = bytes;
            return this;
        }

        /**
         * Sends {@link Datatype#FLOAT} gradients as {@link Datatype#BFLOAT16} or {@link Datatype#FLOAT16}, which halves
         * the bytes. Sums are still taken in floats. In FLOAT16, values beyond 65,504 become infinite.
         */
        public Builder compress(Datatype onTheWire) {
            if (!onTheWire.equals(Datatype.BFLOAT16) && !onTheWire.equals(Datatype.FLOAT16)) {
                throw new IllegalArgumentException("cannot compress to " + onTheWire + "; give BFLOAT16 or FLOAT16");
            }
            wire = onTheWire;
            return this;
        }

        /**
         * Makes the synchronizer, with a communicator of its own. Collective.
         *
         * @param parameters the model's tensors, from the first layer to the last. Their contents are not used.
         *     Their types may be FLOAT, DOUBLE, FLOAT16 and BFLOAT16. Gradients are expected where their tensors lie,
         *     though they may lie anywhere
         * @throws MpiException if the ranks' tensors or options differ
         */
        public GradientSynchronizer build(List<MpiBuffer> parameters) {
            for (int tensor = 0; tensor < parameters.size(); tensor++) {
                Datatype type = parameters.get(tensor).datatype();
                if (!TYPES.contains(type)) {
                    throw new IllegalArgumentException("tensor " + tensor + " is of " + type
                            + ", which has no average; give FLOAT, DOUBLE, FLOAT16 or BFLOAT16, by MpiBuffer.as");
                }
            }
            long bytes = agreeOnBucketBytes(parameters);
            String options = "buckets of " + bytes + " bytes, " + (wire == null ? "uncompressed" : "as " + wire);
            Parameters.checkAlike(communicator, parameters, options);
            return new GradientSynchronizer(this, parameters, bytes);
        }

        private long agreeOnBucketBytes(List<MpiBuffer> parameters) {
            boolean wantsLarge = bucketBytes == UNSET && parameters.stream().allMatch(Workspaces::isOnGpu);
            long[] proposal = {wantsLarge ? GPU_BUCKET_BYTES : HOST_BUCKET_BYTES};
            communicator.allReduce(MpiBuffer.of(proposal), Op.MIN);
            return bucketBytes == UNSET ? proposal[0] : bucketBytes;
        }
    }
}
