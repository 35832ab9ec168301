package io.jmpi;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The collectives that combine the ranks' buffers. Call them on a {@link Communicator}. A <em>reduction</em> applies an
 * operator element by element. With {@link Op#SUM}, element {@code i} of the result is the sum of element {@code i}
 * over all ranks.
 *
 * {@snippet :
 * long[] histogram = new long[256]; // each rank counts its own share of the data
 * world.allReduce(MpiBuffer.of(histogram), Op.SUM); // every rank now has the total counts
 * }
 *
 * <p>All ranks must give the same operator, and inputs of the same length and type. A call throws
 * {@link IllegalArgumentException} if the operator is not defined on that type. {@link Collectives} defines the terms,
 * and lists the other rules and exceptions. {@link ScalarCalls} reduces single numbers.
 */
public sealed interface Reductions permits Collectives {
    /**
     * Combines the inputs of all ranks, and gives the result to the root.
     *
     * @param in this rank's input
     * @param out receives the result at the root, and is as long as {@code in}; may be null elsewhere
     * @param op how to combine the elements
     * @param root the rank that gets the result
     */
    void reduce(MpiBuffer in, @Nullable MpiBuffer out, Op op, int root);

    /**
     * Does the same as {@link #reduce(MpiBuffer, MpiBuffer, Op, int)}, with a timeout.
     *
     * @param in this rank's input
     * @param out receives the result at the root, and is as long as {@code in}; may be null elsewhere
     * @param op how to combine the elements
     * @param root the rank that gets the result
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void reduce(MpiBuffer in, @Nullable MpiBuffer out, Op op, int root, Duration timeout);

    /**
     * Starts {@link #reduce(MpiBuffer, MpiBuffer, Op, int)} and returns without waiting.
     *
     * @param in this rank's input
     * @param out receives the result at the root, and is as long as {@code in}; may be null elsewhere
     * @param op how to combine the elements
     * @param root the rank that gets the result
     * @return a request, which is done when the operation has finished
     */
    Request ireduce(MpiBuffer in, @Nullable MpiBuffer out, Op op, int root);

    /**
     * Prepares {@link #reduce(MpiBuffer, MpiBuffer, Op, int)} to be started many times.
     *
     * @param in this rank's input
     * @param out receives the result at the root, and is as long as {@code in}; may be null elsewhere
     * @param op how to combine the elements
     * @param root the rank that gets the result
     * @return a request that has not been started yet
     */
    PersistentRequest reduceInit(MpiBuffer in, @Nullable MpiBuffer out, Op op, int root);

    /**
     * Combines the inputs of all ranks, and gives the result to every rank. All ranks get exactly the same bits.
     *
     * @param in this rank's input
     * @param out receives the result, and is as long as {@code in}
     * @param op how to combine the elements
     */
    void allReduce(MpiBuffer in, MpiBuffer out, Op op);

    /**
     * Does the same as {@link #allReduce(MpiBuffer, MpiBuffer, Op)}, with a timeout.
     *
     * @param in this rank's input
     * @param out receives the result, and is as long as {@code in}
     * @param op how to combine the elements
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void allReduce(MpiBuffer in, MpiBuffer out, Op op, Duration timeout);

    /**
     * Starts {@link #allReduce(MpiBuffer, MpiBuffer, Op)} and returns without waiting.
     *
     * @param in this rank's input
     * @param out receives the result, and is as long as {@code in}
     * @param op how to combine the elements
     * @return a request, which is done when the operation has finished
     */
    Request iallReduce(MpiBuffer in, MpiBuffer out, Op op);

    /**
     * Prepares {@link #allReduce(MpiBuffer, MpiBuffer, Op)} to be started many times.
     *
     * @param in this rank's input
     * @param out receives the result, and is as long as {@code in}
     * @param op how to combine the elements
     * @return a request that has not been started yet
     */
    PersistentRequest allReduceInit(MpiBuffer in, MpiBuffer out, Op op);

    /**
     * Combines the buffers of all ranks, and overwrites each of them with the result.
     *
     * @param buffer holds this rank's input, and receives the result
     * @param op how to combine the elements
     */
    void allReduce(MpiBuffer buffer, Op op);

    /**
     * Does the same as {@link #allReduce(MpiBuffer, Op)}, with a timeout.
     *
     * @param buffer holds this rank's input, and receives the result
     * @param op how to combine the elements
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void allReduce(MpiBuffer buffer, Op op, Duration timeout);

    /**
     * Starts {@link #allReduce(MpiBuffer, Op)} and returns without waiting.
     *
     * @param buffer holds this rank's input, and receives the result
     * @param op how to combine the elements
     * @return a request, which is done when the operation has finished
     */
    Request iallReduce(MpiBuffer buffer, Op op);

    /**
     * Prepares {@link #allReduce(MpiBuffer, Op)} to be started many times.
     *
     * @param buffer holds this rank's input, and receives the result
     * @param op how to combine the elements
     * @return a request that has not been started yet
     */
    PersistentRequest allReduceInit(MpiBuffer buffer, Op op);

    /**
     * Combines the inputs of all ranks, and gives each rank one block of the result. To work in place, pass as
     * {@code out} either this rank's block of {@code in} or its first block.
     *
     * @param in this rank's input, which has a block for each rank
     * @param out receives this rank's block of the result
     * @param op how to combine the elements
     */
    void reduceScatter(MpiBuffer in, MpiBuffer out, Op op);

    /**
     * Does the same as {@link #reduceScatter(MpiBuffer, MpiBuffer, Op)}, with a timeout.
     *
     * @param in this rank's input, which has a block for each rank
     * @param out receives this rank's block of the result
     * @param op how to combine the elements
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void reduceScatter(MpiBuffer in, MpiBuffer out, Op op, Duration timeout);

    /**
     * Starts {@link #reduceScatter(MpiBuffer, MpiBuffer, Op)} and returns without waiting.
     *
     * @param in this rank's input, which has a block for each rank
     * @param out receives this rank's block of the result
     * @param op how to combine the elements
     * @return a request, which is done when the operation has finished
     */
    Request ireduceScatter(MpiBuffer in, MpiBuffer out, Op op);

    /**
     * Prepares {@link #reduceScatter(MpiBuffer, MpiBuffer, Op)} to be started many times.
     *
     * @param in this rank's input, which has a block for each rank
     * @param out receives this rank's block of the result
     * @param op how to combine the elements
     * @return a request that has not been started yet
     */
    PersistentRequest reduceScatterInit(MpiBuffer in, MpiBuffer out, Op op);

    /**
     * Does the same as {@link #reduceScatter(MpiBuffer, MpiBuffer, Op)}, with blocks that may differ in length.
     *
     * @param in this rank's input, which has a block for each rank
     * @param out receives this rank's block of the result
     * @param counts how many elements each rank gets; the same at all ranks, and their sum is the length of {@code in}
     * @param op how to combine the elements
     * @throws IllegalArgumentException if there is not one count for each rank, a count is negative, or the sum is
     *     wrong
     */
    void reduceScatter(MpiBuffer in, MpiBuffer out, long[] counts, Op op);

    /**
     * Does the same as {@link #reduceScatter(MpiBuffer, MpiBuffer, long[], Op)}, with a timeout.
     *
     * @param in this rank's input, which has a block for each rank
     * @param out receives this rank's block of the result
     * @param counts how many elements each rank gets; the same at all ranks, and their sum is the length of {@code in}
     * @param op how to combine the elements
     * @param timeout how long to wait at most, zero or longer
     * @throws IllegalArgumentException if there is not one count for each rank, a count is negative, or the sum is
     *     wrong
     * @throws MpiTimeoutException if the timeout passes first
     */
    void reduceScatter(MpiBuffer in, MpiBuffer out, long[] counts, Op op, Duration timeout);

    /**
     * Starts {@link #reduceScatter(MpiBuffer, MpiBuffer, long[], Op)} and returns without waiting.
     *
     * @param in this rank's input, which has a block for each rank
     * @param out receives this rank's block of the result
     * @param counts how many elements each rank gets; the same at all ranks, and their sum is the length of {@code in}
     * @param op how to combine the elements
     * @return a request, which is done when the operation has finished
     */
    Request ireduceScatter(MpiBuffer in, MpiBuffer out, long[] counts, Op op);

    /**
     * Prepares {@link #reduceScatter(MpiBuffer, MpiBuffer, long[], Op)} to be started many times.
     *
     * @param in this rank's input, which has a block for each rank
     * @param out receives this rank's block of the result
     * @param counts how many elements each rank gets; the same at all ranks, and their sum is the length of {@code in}
     * @param op how to combine the elements
     * @return a request that has not been started yet
     */
    PersistentRequest reduceScatterInit(MpiBuffer in, MpiBuffer out, long[] counts, Op op);

    /**
     * Gives each rank the combined inputs of itself and all lower ranks. With {@link Op#SUM}, that is a running total.
     *
     * @param in this rank's input
     * @param out receives the result, and is as long as {@code in}
     * @param op how to combine the elements
     */
    void scan(MpiBuffer in, MpiBuffer out, Op op);

    /**
     * Does the same as {@link #scan(MpiBuffer, MpiBuffer, Op)}, with a timeout.
     *
     * @param in this rank's input
     * @param out receives the result, and is as long as {@code in}
     * @param op how to combine the elements
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void scan(MpiBuffer in, MpiBuffer out, Op op, Duration timeout);

    /**
     * Starts {@link #scan(MpiBuffer, MpiBuffer, Op)} and returns without waiting.
     *
     * @param in this rank's input
     * @param out receives the result, and is as long as {@code in}
     * @param op how to combine the elements
     * @return a request, which is done when the operation has finished
     */
    Request iscan(MpiBuffer in, MpiBuffer out, Op op);

    /**
     * Prepares {@link #scan(MpiBuffer, MpiBuffer, Op)} to be started many times.
     *
     * @param in this rank's input
     * @param out receives the result, and is as long as {@code in}
     * @param op how to combine the elements
     * @return a request that has not been started yet
     */
    PersistentRequest scanInit(MpiBuffer in, MpiBuffer out, Op op);

    /**
     * Gives each rank the combined inputs of all lower ranks, without its own. Rank 0 has no lower rank, so its
     * {@code out} stays as it is.
     *
     * @param in this rank's input
     * @param out receives the result, and is as long as {@code in}
     * @param op how to combine the elements
     */
    void exclusiveScan(MpiBuffer in, MpiBuffer out, Op op);

    /**
     * Does the same as {@link #exclusiveScan(MpiBuffer, MpiBuffer, Op)}, with a timeout.
     *
     * @param in this rank's input
     * @param out receives the result, and is as long as {@code in}
     * @param op how to combine the elements
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void exclusiveScan(MpiBuffer in, MpiBuffer out, Op op, Duration timeout);

    /**
     * Starts {@link #exclusiveScan(MpiBuffer, MpiBuffer, Op)} and returns without waiting.
     *
     * @param in this rank's input
     * @param out receives the result, and is as long as {@code in}
     * @param op how to combine the elements
     * @return a request, which is done when the operation has finished
     */
    Request iexclusiveScan(MpiBuffer in, MpiBuffer out, Op op);

    /**
     * Prepares {@link #exclusiveScan(MpiBuffer, MpiBuffer, Op)} to be started many times.
     *
     * @param in this rank's input
     * @param out receives the result, and is as long as {@code in}
     * @param op how to combine the elements
     * @return a request that has not been started yet
     */
    PersistentRequest exclusiveScanInit(MpiBuffer in, MpiBuffer out, Op op);
}
