package io.jmpi;

import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.rank.Rank;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The calls of a {@link Communicator} that combine one number from each rank. They need no buffer, and a loop that
 * calls them allocates nothing.
 *
 * {@snippet :
 * double total = world.allReduce(local, Op.SUM);
 * boolean allConverged = world.allReduce(local < 1e-9, Op.LAND);
 * }
 *
 * <p>These calls are collectives, with the rules and exceptions of {@link Collectives}. To the other ranks, each looks
 * like an {@code allReduce} of a buffer with one element, so all ranks must give the same type. An operator that is not
 * defined on that type gets an {@link IllegalArgumentException}.
 */
public abstract sealed class ScalarCalls extends Collectives permits RecoveryCalls {
    /** Made on first use. If threads race to make it, each uses its own. */
    private @Nullable ScalarBuffers scalars;

    ScalarCalls(Rank owner, CommContext commContext) {
        super(owner, commContext);
    }

    /**
     * Combines one {@code double} from each rank.
     *
     * @param value this rank's input
     * @param op how to combine the inputs; the same at all ranks
     * @return the result, which is the same at every rank
     */
    public final double allReduce(double value, Op op) {
        return scalars().allReduce(value, op, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #allReduce(double, Op)}, with a timeout.
     *
     * @param value this rank's input
     * @param op how to combine the inputs; the same at all ranks
     * @param timeout how long to wait at most, zero or longer
     * @return the result, which is the same at every rank
     * @throws MpiTimeoutException if the timeout passes first
     */
    public final double allReduce(double value, Op op, Duration timeout) {
        return scalars().allReduce(value, op, Waiter.nanosOf(timeout));
    }

    /**
     * Combines one {@code float} from each rank.
     *
     * @param value this rank's input
     * @param op how to combine the inputs; the same at all ranks
     * @return the result, which is the same at every rank
     */
    public final float allReduce(float value, Op op) {
        return scalars().allReduce(value, op, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #allReduce(float, Op)}, with a timeout.
     *
     * @param value this rank's input
     * @param op how to combine the inputs; the same at all ranks
     * @param timeout how long to wait at most, zero or longer
     * @return the result, which is the same at every rank
     * @throws MpiTimeoutException if the timeout passes first
     */
    public final float allReduce(float value, Op op, Duration timeout) {
        return scalars().allReduce(value, op, Waiter.nanosOf(timeout));
    }

    /**
     * Combines one {@code long} from each rank.
     *
     * @param value this rank's input
     * @param op how to combine the inputs; the same at all ranks
     * @return the result, which is the same at every rank
     */
    public final long allReduce(long value, Op op) {
        return scalars().allReduce(value, op, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #allReduce(long, Op)}, with a timeout.
     *
     * @param value this rank's input
     * @param op how to combine the inputs; the same at all ranks
     * @param timeout how long to wait at most, zero or longer
     * @return the result, which is the same at every rank
     * @throws MpiTimeoutException if the timeout passes first
     */
    public final long allReduce(long value, Op op, Duration timeout) {
        return scalars().allReduce(value, op, Waiter.nanosOf(timeout));
    }

    /**
     * Combines one {@code int} from each rank.
     *
     * @param value this rank's input
     * @param op how to combine the inputs; the same at all ranks
     * @return the result, which is the same at every rank
     */
    public final int allReduce(int value, Op op) {
        return scalars().allReduce(value, op, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #allReduce(int, Op)}, with a timeout.
     *
     * @param value this rank's input
     * @param op how to combine the inputs; the same at all ranks
     * @param timeout how long to wait at most, zero or longer
     * @return the result, which is the same at every rank
     * @throws MpiTimeoutException if the timeout passes first
     */
    public final int allReduce(int value, Op op, Duration timeout) {
        return scalars().allReduce(value, op, Waiter.nanosOf(timeout));
    }

    /**
     * Combines one {@code boolean} from each rank.
     *
     * @param value this rank's input
     * @param op {@link Op#LAND}, {@link Op#LOR} or {@link Op#LXOR}; the same at all ranks
     * @return the result, which is the same at every rank
     */
    public final boolean allReduce(boolean value, Op op) {
        return scalars().allReduce(value, op, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #allReduce(boolean, Op)}, with a timeout.
     *
     * @param value this rank's input
     * @param op {@link Op#LAND}, {@link Op#LOR} or {@link Op#LXOR}; the same at all ranks
     * @param timeout how long to wait at most, zero or longer
     * @return the result, which is the same at every rank
     * @throws MpiTimeoutException if the timeout passes first
     */
    public final boolean allReduce(boolean value, Op op, Duration timeout) {
        return scalars().allReduce(value, op, Waiter.nanosOf(timeout));
    }

    private ScalarBuffers scalars() {
        ScalarBuffers known = scalars;
        if (known == null) {
            known = new ScalarBuffers(this);
            scalars = known;
        }
        return known;
    }
}
