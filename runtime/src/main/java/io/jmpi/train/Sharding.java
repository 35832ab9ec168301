package io.jmpi.train;

/**
 * Divides a data set among the ranks, one batch for each step. An <em>epoch</em> is one pass over the data set. Each
 * epoch has its own shuffle and takes every sample once. This class is immutable, and needs no more memory for a large
 * data set than for a small one.
 *
 * {@snippet :
 * Sharding sharding = new Sharding(60_000, 256, 42);
 * for (long step = 0; step < 3 * sharding.stepsPerEpoch(); step++) {
 *     long[] mine = sharding.samples(step, world.rank(), world.size());
 *     // Train on the samples with these indexes here.
 * }
 * }
 *
 * <p>Which samples make up a step depends on the seed and not on the ranks, so a job that shrinks or grows goes on with
 * the same batches that it would have had. The order is the same on every JVM and in every version of jmpi.
 */
public final class Sharding {
    private static final int ROUNDS = 6;
    private static final long GOLDEN_RATIO = 0x9E37_79B9_7F4A_7C15L;

    private final long samples;
    private final int batchSize;
    private final long seed;
    private final int halfBits;

    /**
     * Describes a data set and its batches. All ranks must give the same arguments.
     *
     * @param samples the number of samples in the data set, from 1 to 2<sup>62</sup>
     * @param batchSize the number of samples in a step, for all ranks together; 1 or more
     * @param seed any number, which determines the shuffles
     * @throws IllegalArgumentException if {@code samples} or {@code batchSize} is out of range
     */
    public Sharding(long samples, int batchSize, long seed) {
        if (samples < 1 || samples > 1L << 62 || batchSize < 1) {
            throw new IllegalArgumentException("cannot deal " + samples + " samples in batches of " + batchSize
                    + "; give 1 to 2^62 samples, and 1 or more to a batch");
        }
        this.samples = samples;
        this.batchSize = batchSize;
        this.seed = seed;
        this.halfBits = Math.ceilDiv(Long.SIZE - Long.numberOfLeadingZeros(samples - 1), 2);
    }

    /**
     * Counts the steps of one pass over the data set.
     *
     * @return the number of samples divided by the batch size, rounded up
     */
    public long stepsPerEpoch() {
        return Math.ceilDiv(samples, batchSize);
    }

    /**
     * Counts the samples that all ranks together have in a step.
     *
     * @param step the number of the step, counted from 0 through all epochs
     * @return the batch size, or fewer in the last step of an epoch
     * @throws IllegalArgumentException if {@code step} is negative
     */
    public int batchSize(long step) {
        return (int) Math.min(batchSize, samples - startOf(step));
    }

    /**
     * Chooses one rank's samples for a step. The ranks' numbers of samples differ by one at most.
     *
     * <p>To get the gradient of the batch's mean loss, let each rank multiply its <em>summed</em> loss by
     * {@code (double) size / batchSize(step)}, and then average the ranks' gradients.
     *
     * @param step the number of the step, counted from 0 through all epochs
     * @param rank the rank, from 0 to {@code size - 1}
     * @param size the number of ranks; 1 or more
     * @return the indexes of the samples in the data set, from 0. The array may be empty
     * @throws IllegalArgumentException if {@code step} is negative, or {@code rank} is out of range
     */
    public long[] samples(long step, int rank, int size) {
        if (rank < 0 || rank >= size) {
            throw new IllegalArgumentException(
                    "there is no rank " + rank + " among " + size + "; give a communicator's rank() and size()");
        }
        long batch = batchSize(step);
        long first = batch * rank / size;
        long[] indexes = new long[(int) (batch * (rank + 1) / size - first)];
        long key = mix(mix(seed) + step / stepsPerEpoch());
        for (int i = 0; i < indexes.length; i++) {
            indexes[i] = shuffle(startOf(step) + first + i, key);
        }
        return indexes;
    }

    private long startOf(long step) {
        if (step < 0) {
            throw new IllegalArgumentException("step " + step + " is negative; count steps from 0");
        }
        return step % stepsPerEpoch() * batchSize;
    }

    /** A Feistel network permutes the next power of four, and is applied again until the result is a sample. */
    private long shuffle(long position, long key) {
        long mask = (1L << halfBits) - 1;
        long index = position;
        do {
            for (int round = 0; round < ROUNDS; round++) {
                long low = index & mask;
                index = (low << halfBits) | ((index >>> halfBits) ^ (mix(key + low * ROUNDS + round) & mask));
            }
        } while (index >= samples);
        return index;
    }

    /** SplitMix64's output function. */
    private static long mix(long value) {
        long bits = (value + 1) * GOLDEN_RATIO;
        bits = (bits ^ (bits >>> 30)) * 0xBF58_476D_1CE4_E5B9L;
        bits = (bits ^ (bits >>> 27)) * 0x94D0_49BB_1331_11EBL;
        return bits ^ (bits >>> 31);
    }
}
