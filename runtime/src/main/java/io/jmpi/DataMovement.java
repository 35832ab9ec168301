package io.jmpi;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The collectives that copy buffers between ranks, and the barrier. Call them on a {@link Communicator}.
 * {@link Collectives} defines the terms, and lists the rules and the exceptions that all of these calls share.
 *
 * {@snippet :
 * int[] own = {world.rank() * 10};
 * int[] all = new int[world.size()];
 * world.allGather(MpiBuffer.of(own), MpiBuffer.of(all)); // 0, 10, 20, ... at every rank
 * }
 */
public sealed interface DataMovement permits Collectives {
    /** Waits until every rank has called this method. */
    void barrier();

    /**
     * Does the same as {@link #barrier()}, with a timeout.
     *
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void barrier(Duration timeout);

    /**
     * Starts {@link #barrier()} and returns without waiting.
     *
     * @return a request, which is done when the operation has finished
     */
    Request ibarrier();

    /**
     * Prepares {@link #barrier()} to be started many times.
     *
     * @return a request that has not been started yet
     */
    PersistentRequest barrierInit();

    /**
     * Copies the root's buffer into the buffer of every other rank.
     *
     * @param buffer is read at the root and filled elsewhere; it has the same length and type at all ranks
     * @param root the rank that has the data
     */
    void broadcast(MpiBuffer buffer, int root);

    /**
     * Does the same as {@link #broadcast(MpiBuffer, int)}, with a timeout.
     *
     * @param buffer is read at the root and filled elsewhere; it has the same length and type at all ranks
     * @param root the rank that has the data
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void broadcast(MpiBuffer buffer, int root, Duration timeout);

    /**
     * Starts {@link #broadcast(MpiBuffer, int)} and returns without waiting.
     *
     * @param buffer is read at the root and filled elsewhere; it has the same length and type at all ranks
     * @param root the rank that has the data
     * @return a request, which is done when the operation has finished
     */
    Request ibroadcast(MpiBuffer buffer, int root);

    /**
     * Prepares {@link #broadcast(MpiBuffer, int)} to be started many times.
     *
     * @param buffer is read at the root and filled elsewhere; it has the same length and type at all ranks
     * @param root the rank that has the data
     * @return a request that has not been started yet
     */
    PersistentRequest broadcastInit(MpiBuffer buffer, int root);

    /**
     * Collects one block from each rank at the root.
     *
     * @param in this rank's block, of the same length at all ranks
     * @param out receives all blocks at the root; may be null elsewhere
     * @param root the rank that collects the blocks
     */
    void gather(MpiBuffer in, @Nullable MpiBuffer out, int root);

    /**
     * Does the same as {@link #gather(MpiBuffer, MpiBuffer, int)}, with a timeout.
     *
     * @param in this rank's block, of the same length at all ranks
     * @param out receives all blocks at the root; may be null elsewhere
     * @param root the rank that collects the blocks
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void gather(MpiBuffer in, @Nullable MpiBuffer out, int root, Duration timeout);

    /**
     * Starts {@link #gather(MpiBuffer, MpiBuffer, int)} and returns without waiting.
     *
     * @param in this rank's block, of the same length at all ranks
     * @param out receives all blocks at the root; may be null elsewhere
     * @param root the rank that collects the blocks
     * @return a request, which is done when the operation has finished
     */
    Request igather(MpiBuffer in, @Nullable MpiBuffer out, int root);

    /**
     * Prepares {@link #gather(MpiBuffer, MpiBuffer, int)} to be started many times.
     *
     * @param in this rank's block, of the same length at all ranks
     * @param out receives all blocks at the root; may be null elsewhere
     * @param root the rank that collects the blocks
     * @return a request that has not been started yet
     */
    PersistentRequest gatherInit(MpiBuffer in, @Nullable MpiBuffer out, int root);

    /**
     * Collects one block from each rank at the root. The blocks may differ in length.
     *
     * @param in this rank's block
     * @param out at the root, {@code out.get(r)} receives the block of rank {@code r}; may be null elsewhere
     * @param root the rank that collects the blocks
     */
    void gatherv(MpiBuffer in, @Nullable List<MpiBuffer> out, int root);

    /**
     * Does the same as {@link #gatherv(MpiBuffer, List, int)}, with a timeout.
     *
     * @param in this rank's block
     * @param out at the root, {@code out.get(r)} receives the block of rank {@code r}; may be null elsewhere
     * @param root the rank that collects the blocks
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void gatherv(MpiBuffer in, @Nullable List<MpiBuffer> out, int root, Duration timeout);

    /**
     * Starts {@link #gatherv(MpiBuffer, List, int)} and returns without waiting.
     *
     * @param in this rank's block
     * @param out at the root, {@code out.get(r)} receives the block of rank {@code r}; may be null elsewhere
     * @param root the rank that collects the blocks
     * @return a request, which is done when the operation has finished
     */
    Request igatherv(MpiBuffer in, @Nullable List<MpiBuffer> out, int root);

    /**
     * Prepares {@link #gatherv(MpiBuffer, List, int)} to be started many times.
     *
     * @param in this rank's block
     * @param out at the root, {@code out.get(r)} receives the block of rank {@code r}; may be null elsewhere
     * @param root the rank that collects the blocks
     * @return a request that has not been started yet
     */
    PersistentRequest gathervInit(MpiBuffer in, @Nullable List<MpiBuffer> out, int root);

    /**
     * Gives each rank one block of the root's buffer.
     *
     * @param in holds a block for each rank at the root; may be null elsewhere
     * @param out receives this rank's block
     * @param root the rank that has the blocks
     */
    void scatter(@Nullable MpiBuffer in, MpiBuffer out, int root);

    /**
     * Does the same as {@link #scatter(MpiBuffer, MpiBuffer, int)}, with a timeout.
     *
     * @param in holds a block for each rank at the root; may be null elsewhere
     * @param out receives this rank's block
     * @param root the rank that has the blocks
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void scatter(@Nullable MpiBuffer in, MpiBuffer out, int root, Duration timeout);

    /**
     * Starts {@link #scatter(MpiBuffer, MpiBuffer, int)} and returns without waiting.
     *
     * @param in holds a block for each rank at the root; may be null elsewhere
     * @param out receives this rank's block
     * @param root the rank that has the blocks
     * @return a request, which is done when the operation has finished
     */
    Request iscatter(@Nullable MpiBuffer in, MpiBuffer out, int root);

    /**
     * Prepares {@link #scatter(MpiBuffer, MpiBuffer, int)} to be started many times.
     *
     * @param in holds a block for each rank at the root; may be null elsewhere
     * @param out receives this rank's block
     * @param root the rank that has the blocks
     * @return a request that has not been started yet
     */
    PersistentRequest scatterInit(@Nullable MpiBuffer in, MpiBuffer out, int root);

    /**
     * Gives each rank one of the root's blocks. The blocks may differ in length.
     *
     * @param in at the root, {@code in.get(r)} is the block for rank {@code r}; may be null elsewhere
     * @param out receives this rank's block
     * @param root the rank that has the blocks
     */
    void scatterv(@Nullable List<MpiBuffer> in, MpiBuffer out, int root);

    /**
     * Does the same as {@link #scatterv(List, MpiBuffer, int)}, with a timeout.
     *
     * @param in at the root, {@code in.get(r)} is the block for rank {@code r}; may be null elsewhere
     * @param out receives this rank's block
     * @param root the rank that has the blocks
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void scatterv(@Nullable List<MpiBuffer> in, MpiBuffer out, int root, Duration timeout);

    /**
     * Starts {@link #scatterv(List, MpiBuffer, int)} and returns without waiting.
     *
     * @param in at the root, {@code in.get(r)} is the block for rank {@code r}; may be null elsewhere
     * @param out receives this rank's block
     * @param root the rank that has the blocks
     * @return a request, which is done when the operation has finished
     */
    Request iscatterv(@Nullable List<MpiBuffer> in, MpiBuffer out, int root);

    /**
     * Prepares {@link #scatterv(List, MpiBuffer, int)} to be started many times.
     *
     * @param in at the root, {@code in.get(r)} is the block for rank {@code r}; may be null elsewhere
     * @param out receives this rank's block
     * @param root the rank that has the blocks
     * @return a request that has not been started yet
     */
    PersistentRequest scattervInit(@Nullable List<MpiBuffer> in, MpiBuffer out, int root);

    /**
     * Collects one block from each rank, and gives all the blocks to every rank.
     *
     * @param in this rank's block, of the same length at all ranks
     * @param out receives all blocks, so it is {@code size()} times as long as {@code in}
     */
    void allGather(MpiBuffer in, MpiBuffer out);

    /**
     * Does the same as {@link #allGather(MpiBuffer, MpiBuffer)}, with a timeout.
     *
     * @param in this rank's block, of the same length at all ranks
     * @param out receives all blocks, so it is {@code size()} times as long as {@code in}
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void allGather(MpiBuffer in, MpiBuffer out, Duration timeout);

    /**
     * Starts {@link #allGather(MpiBuffer, MpiBuffer)} and returns without waiting.
     *
     * @param in this rank's block, of the same length at all ranks
     * @param out receives all blocks, so it is {@code size()} times as long as {@code in}
     * @return a request, which is done when the operation has finished
     */
    Request iallGather(MpiBuffer in, MpiBuffer out);

    /**
     * Prepares {@link #allGather(MpiBuffer, MpiBuffer)} to be started many times.
     *
     * @param in this rank's block, of the same length at all ranks
     * @param out receives all blocks, so it is {@code size()} times as long as {@code in}
     * @return a request that has not been started yet
     */
    PersistentRequest allGatherInit(MpiBuffer in, MpiBuffer out);

    /**
     * Collects one block from each rank, and gives all the blocks to every rank. The blocks may differ in length.
     *
     * @param in this rank's block
     * @param out {@code out.get(r)} receives the block of rank {@code r}, and is as long as that block
     */
    void allGatherv(MpiBuffer in, List<MpiBuffer> out);

    /**
     * Does the same as {@link #allGatherv(MpiBuffer, List)}, with a timeout.
     *
     * @param in this rank's block
     * @param out {@code out.get(r)} receives the block of rank {@code r}, and is as long as that block
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void allGatherv(MpiBuffer in, List<MpiBuffer> out, Duration timeout);

    /**
     * Starts {@link #allGatherv(MpiBuffer, List)} and returns without waiting.
     *
     * @param in this rank's block
     * @param out {@code out.get(r)} receives the block of rank {@code r}, and is as long as that block
     * @return a request, which is done when the operation has finished
     */
    Request iallGatherv(MpiBuffer in, List<MpiBuffer> out);

    /**
     * Prepares {@link #allGatherv(MpiBuffer, List)} to be started many times.
     *
     * @param in this rank's block
     * @param out {@code out.get(r)} receives the block of rank {@code r}, and is as long as that block
     * @return a request that has not been started yet
     */
    PersistentRequest allGathervInit(MpiBuffer in, List<MpiBuffer> out);

    /**
     * Sends a separate block to each rank, and receives a block from each rank.
     *
     * @param in holds a block for each rank
     * @param out receives a block from each rank, so it is as long as {@code in}
     */
    void allToAll(MpiBuffer in, MpiBuffer out);

    /**
     * Does the same as {@link #allToAll(MpiBuffer, MpiBuffer)}, with a timeout.
     *
     * @param in holds a block for each rank
     * @param out receives a block from each rank, so it is as long as {@code in}
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void allToAll(MpiBuffer in, MpiBuffer out, Duration timeout);

    /**
     * Starts {@link #allToAll(MpiBuffer, MpiBuffer)} and returns without waiting.
     *
     * @param in holds a block for each rank
     * @param out receives a block from each rank, so it is as long as {@code in}
     * @return a request, which is done when the operation has finished
     */
    Request iallToAll(MpiBuffer in, MpiBuffer out);

    /**
     * Prepares {@link #allToAll(MpiBuffer, MpiBuffer)} to be started many times.
     *
     * @param in holds a block for each rank
     * @param out receives a block from each rank, so it is as long as {@code in}
     * @return a request that has not been started yet
     */
    PersistentRequest allToAllInit(MpiBuffer in, MpiBuffer out);

    /**
     * Sends a separate block to each rank, and receives a block from each rank. The blocks may differ in length.
     *
     * @param in {@code in.get(r)} is the block for rank {@code r}
     * @param out {@code out.get(r)} receives the block from rank {@code r}, and is as long as that block
     */
    void allToAllv(List<MpiBuffer> in, List<MpiBuffer> out);

    /**
     * Does the same as {@link #allToAllv(List, List)}, with a timeout.
     *
     * @param in {@code in.get(r)} is the block for rank {@code r}
     * @param out {@code out.get(r)} receives the block from rank {@code r}, and is as long as that block
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    void allToAllv(List<MpiBuffer> in, List<MpiBuffer> out, Duration timeout);

    /**
     * Starts {@link #allToAllv(List, List)} and returns without waiting.
     *
     * @param in {@code in.get(r)} is the block for rank {@code r}
     * @param out {@code out.get(r)} receives the block from rank {@code r}, and is as long as that block
     * @return a request, which is done when the operation has finished
     */
    Request iallToAllv(List<MpiBuffer> in, List<MpiBuffer> out);

    /**
     * Prepares {@link #allToAllv(List, List)} to be started many times.
     *
     * @param in {@code in.get(r)} is the block for rank {@code r}
     * @param out {@code out.get(r)} receives the block from rank {@code r}, and is as long as that block
     * @return a request that has not been started yet
     */
    PersistentRequest allToAllvInit(List<MpiBuffer> in, List<MpiBuffer> out);
}
