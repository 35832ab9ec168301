package io.jmpi.train;

/**
 * Deals a data set out to ranks, one batch a step. Each epoch has its own shuffle and takes every sample once.
 * Immutable, and of constant size however many samples there are.
 *
 * <p>Which samples make up a step depends on the seed and not on the ranks, so a job that shrinks or grows goes on
 * with the very batches that it would have had. The order is the same on every JVM and in every version of jmpi.
 */
public final class Sharding {
    private static final int ROUNDS = 6;
    private static final long GOLDEN_RATIO = 0x9E37_79B9_7F4A_7C15L;

    private final long samples;
    private final int batchSize;
    private final long seed;
    private final int halfBits;

    /** {@code batchSize} counts the samples of all ranks together. */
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

    public long stepsPerEpoch() {
        return Math.ceilDiv(samples, batchSize);
    }

    /** How many samples all ranks together have in a step. An epoch's last step may have fewer than the others. */
    public int batchSize(long step) {
        return (int) Math.min(batchSize, samples - startOf(step));
    }

    /**
     * The indexes of one rank's samples. Ranks' shares differ by one sample at most, and may be empty. A rank that
     * multiplies its <em>summed</em> loss by {@code size / batchSize(step)} makes the average of the ranks' gradients
     * that of the batch's mean loss.
     *
     * @param step counted from 0, through all epochs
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
