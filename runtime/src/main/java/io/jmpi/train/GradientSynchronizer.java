package io.jmpi.train;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.runtime.comm.Waiter;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Replaces each rank's gradients by their average over all ranks. It works in the background while the backward pass
 * goes on, and all ranks get exactly the same result. This class is thread-safe.
 *
 * {@snippet :
 * List<MpiBuffer> parameters = List.of(MpiBuffer.of(new float[1000]), MpiBuffer.of(new float[10]));
 * List<MpiBuffer> gradients = List.of(MpiBuffer.of(new float[1000]), MpiBuffer.of(new float[10]));
 * try (GradientSynchronizer synchronizer = GradientSynchronizer.builder(mpi, world).build(parameters)) {
 *     for (int step = 0; step < 100; step++) {
 *         for (int tensor = gradients.size() - 1; tensor >= 0; tensor--) {
 *             // Compute this tensor's gradient here.
 *             synchronizer.ready(tensor, gradients.get(tensor));
 *         }
 *         synchronizer.await();
 *         // The gradients now hold the averages. Update the parameters here.
 *     }
 * }
 * }
 *
 * <p>Small tensors are copied together into <em>buckets</em>, and each bucket is averaged as a whole. Buckets are sent
 * in the order of a backward pass, from the last tensor to the first. Each is sent as soon as it and those before it
 * are ready. Tensors may become ready in any order, and in a different order on each rank.
 *
 * <p>Gradients on a GPU are put into buckets there, and on CUDA they are compressed and averaged there too. Ranks may
 * differ in their kinds of memory.
 *
 * <p>The builder has options for {@linkplain Builder#unevenInputs() ranks that run out of data early}, for
 * {@linkplain Builder#findUnusedParameters parameters that a step did not use}, and for {@linkplain Builder#sharded a
 * sharded optimizer}.
 *
 * <p>After a failure some gradients are averages and some are not, and the step may have succeeded on other ranks.
 * Close the synchronizer, shrink the communicator, and build another synchronizer.
 */
public final class GradientSynchronizer implements AutoCloseable {
    private static final String GRADIENT = "gradient";

    private final TensorShapes shapes;
    private final SynchronizerOptions options;
    private final Share share;
    private final GradientExchange exchange;
    private final JoinLoop joinLoop;

    private GradientSynchronizer(
            Mpi mpi, Communicator ranks, List<MpiBuffer> parameters, TensorShapes shapes, SynchronizerOptions options) {
        List<Bucket> buckets = Bucket.plan(parameters, options.bucketBytes());
        this.shapes = shapes;
        this.options = options;
        share = options.sharded() ? Share.of(parameters, ranks.rank(), ranks.size()) : Share.of(parameters, 0, 1);
        exchange = new GradientExchange(mpi, ranks, parameters, buckets, options);
        joinLoop = new JoinLoop(
                mpi,
                exchange,
                buckets,
                shapes,
                Workspaces.commonDevice(parameters).orElse(null));
    }

    /**
     * Starts to describe a synchronizer.
     *
     * @param mpi this rank's connection to the job
     * @param communicator the ranks that train together, which must belong to {@code mpi}
     * @return a builder with the default options
     */
    public static Builder builder(Mpi mpi, Communicator communicator) {
        return new Builder(Objects.requireNonNull(mpi, "mpi"), Objects.requireNonNull(communicator, "communicator"));
    }

    /**
     * Hands over one tensor's gradient for this step, and returns at once. Do not touch the buffer until
     * {@link #await()} or {@link #close} has returned.
     *
     * <p>If the buffer has {@linkplain MpiBuffer#withStream a stream}, the kernel that writes it need only have been
     * queued. The average is taken after the work that is on the stream now, and runs alongside work that is queued
     * later.
     *
     * @param tensor the tensor's index in the list that was given to {@link Builder#build}, from 0
     * @param gradient holds this rank's gradient, and receives the average. It may be a different buffer in each step
     * @throws IllegalStateException if that tensor is ready already in this step, or the synchronizer is closed
     * @throws IndexOutOfBoundsException if there is no tensor with that index
     * @throws IllegalArgumentException if a buffer differs from its tensor in type or count, is read-only, or lies in a
     *     confined arena
     */
    public void ready(int tensor, MpiBuffer gradient) {
        handOver(tensor, gradient, /* used */ true);
    }

    /**
     * Takes the place of {@link #ready} for a tensor that this rank did not use in this step. The rank contributes a
     * gradient of zeros, whatever the buffer holds.
     *
     * @param tensor the tensor's index in the list that was given to {@link Builder#build}, from 0
     * @param gradient receives the average, since other ranks may have used the tensor
     * @throws IllegalStateException if that tensor is ready already in this step, or the synchronizer is closed
     * @throws IndexOutOfBoundsException if there is no tensor with that index
     * @throws IllegalArgumentException if a buffer differs from its tensor in type or count, is read-only, or lies in a
     *     confined arena
     */
    public void unused(int tensor, MpiBuffer gradient) {
        handOver(tensor, gradient, /* used */ false);
    }

    /**
     * Waits until every gradient holds the average, which ends the step. If the wait is interrupted, the step stays
     * pending and you may wait again.
     *
     * @throws IllegalStateException if the synchronizer is closed or a tensor is not ready. Call {@link #unused} for a
     *     tensor that the step did not use
     * @throws MpiException if a rank has failed, has abandoned the step or has revoked the communicator, if this thread
     *     is interrupted, or if a buffer's memory was freed or its mapped file cut short
     */
    public void await() {
        await(Waiter.FOREVER);
    }

    /**
     * Waits like {@link #await()}, but for a limited time.
     *
     * @param timeout the longest time to wait; zero or more
     * @throws io.jmpi.MpiTimeoutException if the time passes. The step stays pending, and you may wait again
     * @throws IllegalArgumentException if {@code timeout} is negative
     * @throws IllegalStateException if the synchronizer is closed or a tensor is not ready
     * @throws MpiException if a rank has failed, has abandoned the step or has revoked the communicator, if this thread
     *     is interrupted, or if a buffer's memory was freed or its mapped file cut short
     */
    public void await(Duration timeout) {
        await(Waiter.nanosOf(timeout));
    }

    /**
     * Hands over all gradients and waits for their averages. Use it if the backward pass yields all gradients at once.
     * If the step fails or is interrupted, this method closes the synchronizer, so nothing touches the gradients
     * afterwards. All ranks must make this call.
     *
     * @param all one gradient for each tensor, in the order given to {@link Builder#build}; each receives its average
     * @throws IllegalArgumentException if the list does not have one buffer for each tensor, or a buffer differs from
     *     its tensor in type or count, is read-only, or lies in a confined arena
     * @throws IllegalStateException if a tensor is ready already in this step, or the synchronizer is closed
     * @throws MpiException if a rank has failed, has abandoned the step or has revoked the communicator, if this thread
     *     is interrupted, or if a buffer's memory was freed or its mapped file cut short
     */
    public void average(List<MpiBuffer> all) {
        shapes.checkAll(all, GRADIENT);
        closeOnFailure(() -> exchange.step(all, /* used */ true));
    }

    /**
     * Tells whether any rank used a tensor in the last step that ended. If none did, its gradient holds zeros, and an
     * optimizer with momentum or weight decay should skip it.
     *
     * @param tensor the tensor's index in the list that was given to {@link Builder#build}, from 0
     * @return true if at least one rank used it. All ranks get the same answer
     * @throws IllegalStateException if {@link Builder#findUnusedParameters} was not set, or no step has ended yet
     * @throws IndexOutOfBoundsException if there is no tensor with that index
     */
    public boolean wasUsed(int tensor) {
        require(options.findsUnused(), "wasUsed", "findUnusedParameters");
        shapes.checkIndex(tensor);
        return exchange.lastOutcome().used().get(tensor);
    }

    /**
     * Counts the ranks that still had data in the last step that ended, which are those that had not
     * {@linkplain #join(List) joined}.
     *
     * @return their number, which is the same on all ranks
     * @throws IllegalStateException if no step has ended yet
     */
    public int activeRanks() {
        return exchange.lastOutcome().activeRanks();
    }

    /**
     * Says that this rank has run out of data, and returns when all ranks have. Meanwhile this rank adds zeros to the
     * steps of the others, and misses their updates. At the end, all ranks get the state of the highest rank that has
     * missed no update. They may then go on with further steps, such as those of the next epoch. All ranks must make
     * this call. If it fails or is interrupted, it closes the synchronizer.
     *
     * @param state the buffers to overwrite, of any type. Give the parameters, and the optimizer's state too if
     *     training goes on
     * @throws IllegalStateException if {@link Builder#unevenInputs()} was not set, a step is under way, the optimizer
     *     is sharded, or the synchronizer is closed
     * @throws MpiException if a rank has failed, has abandoned the step or has revoked the communicator, if this thread
     *     is interrupted, or if a buffer's memory was freed or its mapped file cut short
     */
    public void join(List<MpiBuffer> state) {
        List<MpiBuffer> buffers = List.copyOf(state);
        checkJoin();
        if (options.sharded()) {
            throw new IllegalStateException("no other rank can update this rank's share of a sharded optimizer;"
                    + " call join(gradients, update), which goes on updating it");
        }
        revokeOnFailure(() -> joinLoop.discardThenBroadcast(buffers));
    }

    /**
     * Waits for the other ranks like {@link #join(List)}, but this rank misses no update, so nothing is broadcast at
     * the end. In each step of the other ranks, it receives the averages and runs {@code update}. All ranks must use
     * the same form of {@code join}.
     *
     * @param gradients one buffer for each tensor, which receives the average. Its contents are not read
     * @param update does what your loop does after {@link #await()}, including any {@link #gather}
     * @throws IllegalArgumentException if the list does not have one buffer for each tensor, or a buffer differs from
     *     its tensor in type or count, is read-only, or lies in a confined arena
     * @throws IllegalStateException if {@link Builder#unevenInputs()} was not set, a step is under way, or the
     *     synchronizer is closed
     * @throws MpiException if a rank has failed, has abandoned the step or has revoked the communicator, if this thread
     *     is interrupted, or if a buffer's memory was freed or its mapped file cut short
     */
    public void join(List<MpiBuffer> gradients, Runnable update) {
        Objects.requireNonNull(update, "update");
        shapes.checkAll(gradients, GRADIENT);
        checkJoin();
        revokeOnFailure(() -> joinLoop.updateUntilAllHaveJoined(gradients, update));
    }

    /**
     * Says which elements of the model this rank gets the averages of, and so must update.
     *
     * @return this rank's share, which covers all elements unless {@link Builder#sharded} was set
     */
    public Share share() {
        return share;
    }

    /**
     * Copies each rank's {@linkplain #share share} of the parameters to all ranks, in place and never compressed. The
     * copy follows the work that is queued on the buffers' streams. All ranks must make this call. If it fails or is
     * interrupted, it closes the synchronizer, and the parameters are a mixture of old and new values.
     *
     * @param parameters the model's tensors, in the order given to {@link Builder#build}
     * @throws IllegalStateException if {@link Builder#sharded} was not set, a step is under way, or the synchronizer is
     *     closed
     * @throws IllegalArgumentException if the list does not have one buffer for each tensor, or a buffer differs from
     *     its tensor in type or count, is read-only, or lies in a confined arena
     * @throws MpiException if a rank has failed, has abandoned the step or has revoked the communicator, if this thread
     *     is interrupted, or if a buffer's memory was freed or its mapped file cut short
     */
    public void gather(List<MpiBuffer> parameters) {
        require(options.sharded(), "gather", "sharded");
        shapes.checkAll(parameters, "parameter");
        exchange.checkBetweenSteps("gather");
        closeOnFailure(() -> exchange.gather(parameters));
    }

    /**
     * Ends the background thread and frees the synchronizer's memory. A step that is under way is abandoned, and fails
     * on the other ranks too. Nothing touches its gradients afterwards. A second call does nothing.
     */
    @Override
    public void close() {
        exchange.close();
    }

    private void handOver(int tensor, MpiBuffer gradient, boolean used) {
        shapes.check(tensor, gradient, GRADIENT);
        try {
            exchange.handOver(tensor, gradient, used);
        } catch (Error e) {
            close();
            throw e;
        }
    }

    private void await(long timeoutNanos) {
        try {
            exchange.await(timeoutNanos);
        } catch (Error e) {
            close();
            throw e;
        }
    }

    private void closeOnFailure(Runnable call) {
        try {
            call.run();
        } catch (RuntimeException | Error e) {
            close();
            throw e;
        }
    }

    /** The other ranks count on a rank that has joined even between steps, where closing would not revoke. */
    private void revokeOnFailure(Runnable call) {
        closeOnFailure(() -> {
            try {
                call.run();
            } catch (RuntimeException | Error e) {
                exchange.revoke();
                throw e;
            }
        });
    }

    private void checkJoin() {
        require(options.divisor() != null, "join", "unevenInputs");
        exchange.checkBetweenSteps("join");
    }

    private static void require(boolean isSet, String call, String option) {
        if (!isSet) {
            throw new IllegalStateException(
                    call + " needs an option that is not set; call " + option + "() on the builder, on all ranks");
        }
    }

    /** Collects the options of a synchronizer, which all ranks must set to the same values. It is not thread-safe. */
    public static final class Builder {
        private static final long HOST_BUCKET_BYTES = 1 << 20;

        /** A collective on a GPU has a far higher fixed cost, and no cache to stay in. */
        private static final long GPU_BUCKET_BYTES = 25 << 20;

        private static final long UNSET = 0;

        private final Mpi mpi;
        private final Communicator communicator;
        private long bucketBytes = UNSET;
        private @Nullable Datatype wire;
        private boolean sharded;
        private boolean findsUnused;
        private @Nullable Divisor divisor;

        private Builder(Mpi mpi, Communicator communicator) {
            this.mpi = mpi;
            this.communicator = communicator;
        }

        /**
         * Sets the largest size of a bucket. A tensor of over a quarter of that size is averaged by itself, without
         * being copied into a bucket. Default: 25 MiB if the parameters of all ranks lie on GPUs, and otherwise 1 MiB.
         *
         * @param bytes the size in bytes; 1 or more
         * @return this builder
         * @throws IllegalArgumentException if {@code bytes} is less than 1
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
         *
         * @param onTheWire {@code BFLOAT16} or {@code FLOAT16}
         * @return this builder
         * @throws IllegalArgumentException if it is any other type
         */
        public Builder compress(Datatype onTheWire) {
            if (!onTheWire.equals(Datatype.BFLOAT16) && !onTheWire.equals(Datatype.FLOAT16)) {
                throw new IllegalArgumentException("cannot compress to " + onTheWire + "; give BFLOAT16 or FLOAT16");
            }
            wire = onTheWire;
            return this;
        }

        /**
         * Lets the program call {@link GradientSynchronizer#wasUsed}, at the cost of one more short collective in each
         * step. {@link GradientSynchronizer#unused} works without this option.
         *
         * @return this builder
         */
        public Builder findUnusedParameters() {
            findsUnused = true;
            return this;
        }

        /**
         * Lets ranks take different numbers of steps, as {@code unevenInputs(Divisor.ALL_RANKS)} does.
         *
         * @return this builder
         */
        public Builder unevenInputs() {
            return unevenInputs(Divisor.ALL_RANKS);
        }

        /**
         * Lets ranks take different numbers of steps, at the cost of one more short collective in each step. Each rank
         * calls {@link GradientSynchronizer#join(List)} after its last step.
         *
         * @param onceRanksHaveJoined what to divide the sum by, once some ranks have run out of data
         * @return this builder
         */
        public Builder unevenInputs(Divisor onceRanksHaveJoined) {
            divisor = Objects.requireNonNull(onceRanksHaveJoined, "divisor");
            return this;
        }

        /**
         * Divides the optimizer's work among the ranks. Each rank gets only the averages of its
         * {@linkplain GradientSynchronizer#share share}, in place, and the rest of its gradients is undefined after a
         * step. The rank updates that share of the parameters, and then calls {@link GradientSynchronizer#gather}.
         *
         * @return this builder
         */
        public Builder sharded() {
            sharded = true;
            return this;
        }

        /**
         * Makes the synchronizer, with a communicator of its own. All ranks must make this call.
         *
         * @param parameters the model's tensors, from the first layer to the last. Their contents are not read. The
         *     synchronizer prepares for gradients in the same kind of memory as their tensors, but accepts any
         * @return the synchronizer, which you must close
         * @throws MpiException if the ranks' tensors or options differ, or a rank has failed
         * @throws IllegalArgumentException if a tensor's type is not {@code FLOAT}, {@code DOUBLE}, {@code FLOAT16} or
         *     {@code BFLOAT16}
         */
        public GradientSynchronizer build(List<MpiBuffer> parameters) {
            TensorShapes shapes = new TensorShapes(parameters);
            SynchronizerOptions options =
                    new SynchronizerOptions(agreeOnBucketBytes(parameters), wire, sharded, findsUnused, divisor);
            Parameters.checkAlike(communicator, parameters, options.toString());
            return new GradientSynchronizer(mpi, communicator, parameters, shapes, options);
        }

        private long agreeOnBucketBytes(List<MpiBuffer> parameters) {
            boolean wantsLarge = bucketBytes == UNSET && parameters.stream().allMatch(Workspaces::isOnGpu);
            long[] proposal = {wantsLarge ? GPU_BUCKET_BYTES : HOST_BUCKET_BYTES};
            communicator.allReduce(MpiBuffer.of(proposal), Op.MIN);
            return bucketBytes == UNSET ? proposal[0] : bucketBytes;
        }
    }
}
