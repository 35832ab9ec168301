package io.jmpi.djl;

import ai.djl.training.dataset.RandomAccessDataset;
import ai.djl.training.dataset.Sampler;
import io.jmpi.Communicator;
import io.jmpi.train.Sharding;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;

/**
 * Gives each rank its share of every batch of a data set that all ranks hold. Each pass over the data set is an epoch
 * with its own shuffle, which {@link Sharding} makes. This class is thread-safe. In this example, {@code features} and
 * {@code labels} are the same {@code NDArray}s on all ranks.
 *
 * {@snippet :
 * ArrayDataset dataset = new ArrayDataset.Builder()
 *         .setData(features)
 *         .optLabels(labels)
 *         .setSampling(new ShardedSampler(world, 256, 42))
 *         .build();
 * }
 *
 * <p>All ranks get the same number of batches, and no batch is empty. So an epoch's last batch is left out if it has
 * fewer samples than there are ranks.
 */
public final class ShardedSampler implements Sampler {
    private final int rank;
    private final int size;
    private final int batchSize;
    private final long seed;
    private final AtomicLong epochs = new AtomicLong();

    /**
     * Makes a sampler, without communicating with other ranks.
     *
     * @param communicator the ranks that train together
     * @param batchSize the number of samples in a step, for all ranks together; at least the number of ranks
     * @param seed determines the shuffles, and must be the same on all ranks
     * @throws IllegalArgumentException if {@code batchSize} is less than the number of ranks
     */
    public ShardedSampler(Communicator communicator, int batchSize, long seed) {
        this.rank = communicator.rank();
        this.size = communicator.size();
        this.batchSize = batchSize;
        this.seed = seed;
        if (batchSize < size) {
            throw new IllegalArgumentException("a batch of " + batchSize + " samples leaves some of the " + size
                    + " ranks without any; give the size of all ranks' batches together");
        }
    }

    /**
     * Starts the next epoch. All ranks must pass over the data set equally often, or their shuffles will differ.
     *
     * @param dataset the whole data set
     * @return the indexes of this rank's samples, one list for each batch
     * @throws IllegalArgumentException if the data set has fewer samples than there are ranks
     */
    @Override
    public Iterator<List<Long>> sample(RandomAccessDataset dataset) {
        if (dataset.size() < size) {
            throw new IllegalArgumentException("the data set has " + dataset.size() + " samples for " + size
                    + " ranks; give more samples, or start fewer ranks");
        }
        Sharding sharding = new Sharding(dataset.size(), batchSize, seed);
        long first = epochs.getAndIncrement() * sharding.stepsPerEpoch();
        return LongStream.range(first, first + sharding.stepsPerEpoch())
                .filter(step -> sharding.batchSize(step) >= size)
                .mapToObj(step -> LongStream.of(sharding.samples(step, rank, size))
                        .boxed()
                        .toList())
                .iterator();
    }

    /**
     * Says how many samples a rank gets in a batch at most.
     *
     * @return the batch size divided by the number of ranks, rounded up
     */
    @Override
    public int getBatchSize() {
        return Math.ceilDiv(batchSize, size);
    }
}
