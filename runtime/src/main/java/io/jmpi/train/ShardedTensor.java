package io.jmpi.train;

import io.jmpi.MpiBuffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A tensor of which each rank holds only one {@link Share}, such as the momentum of a sharded optimizer. The share and
 * its buffer change with the number of ranks, so ask for them in each step. This class is not thread-safe.
 *
 * {@snippet :
 * TrainingState state = new TrainingState();
 * ShardedTensor momentum = state.addSharded(
 *         "momentum", Datatype.FLOAT, 1000, share -> MpiBuffer.of(new float[(int) share.count()]));
 * state.shardOver(world);
 * MpiBuffer mine = momentum.buffer(); // With 4 ranks, this has 250 elements.
 * }
 *
 * @see TrainingState#addSharded
 */
public final class ShardedTensor {
    final TensorSpec spec;

    private final Function<Share, MpiBuffer> allocator;
    private @Nullable Held held;

    private record Held(Share share, MpiBuffer buffer) {}

    ShardedTensor(TensorSpec spec, Function<Share, MpiBuffer> allocator) {
        this.spec = spec;
        this.allocator = allocator;
    }

    /**
     * Says which elements of the whole tensor this rank holds.
     *
     * @return this rank's present share
     * @throws IllegalStateException if the state has not been {@linkplain TrainingState#shardOver sharded} yet
     */
    public Share share() {
        return held().share;
    }

    /**
     * Returns the values that this rank holds.
     *
     * @return a buffer with the elements of {@link #share}
     * @throws IllegalStateException if the state has not been {@linkplain TrainingState#shardOver sharded} yet
     */
    public MpiBuffer buffer() {
        return held().buffer;
    }

    /** Makes the buffer that of one rank's share. It keeps a buffer of that very share. */
    void assign(int rank, int size) {
        Share share = Share.of(spec.count(), rank, size);
        if (held != null && held.share.equals(share)) {
            return;
        }
        release();
        MpiBuffer buffer = allocator.apply(share);
        if (!buffer.datatype().equals(spec.type()) || buffer.count() != share.count()) {
            throw new IllegalArgumentException("the share of tensor '" + spec.name() + "' has " + share.count() + " "
                    + spec.type() + ", but its allocator returned " + buffer.count() + " " + buffer.datatype()
                    + "; return a buffer of share.count() elements of that type");
        }
        held = new Held(share, buffer);
    }

    /** A loop takes its first shares from the allocator, since it cannot know which ranks will be in its team. */
    void checkUnassigned() {
        if (held != null) {
            throw new IllegalStateException("tensor '" + spec.name() + "' has a share already, whose values the loop"
                    + " would discard. Let its allocator return the values that training starts from, or give the"
                    + " loop a checkpoint; do not load or shard the state before ElasticLoop.run");
        }
    }

    void release() {
        if (held != null) {
            held.buffer.close();
            held = null;
        }
    }

    private Held held() {
        if (held == null) {
            throw new IllegalStateException("tensor '" + spec.name() + "' has no share yet; use it in a step of"
                    + " ElasticLoop, or after Checkpoints.load or TrainingState.shardOver");
        }
        return held;
    }
}
