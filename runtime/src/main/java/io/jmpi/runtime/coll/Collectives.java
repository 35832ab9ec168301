package io.jmpi.runtime.coll;

import io.jmpi.MpiException;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.mtl.memory.Memory;
import io.jmpi.runtime.rank.Allocations;
import io.jmpi.runtime.rank.Rank;
import io.jmpi.runtime.rank.Waiter;
import io.jmpi.runtime.reduce.Element;
import io.jmpi.runtime.reduce.Operator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The collectives of one communicator, on arguments that have been checked. An algorithm is chosen only from values
 * that are equal on all ranks, which kinds of memory are not.
 */
public final class Collectives {
    /** Up to this many bytes for each rank, a few rounds of whole vectors beat many rounds of blocks. */
    private static final long SHORT_BYTES_PER_RANK = 4 << 10;

    private final Exchange exchange;
    private final Allocations allocations;
    private final long shortVectorBytes;
    private @Nullable Reduction reduction;

    public Collectives(Rank rank, long context) {
        this.exchange = new Exchange(rank, context);
        this.allocations = rank.allocations();
        this.shortVectorBytes = Math.min(SHORT_BYTES_PER_RANK * rank.size(), Reduction.BLOCK_BYTES);
    }

    public void barrier(long timeoutNanos) {
        barrier(Signature.barrier(), timeoutNanos);
    }

    /** A barrier that all ranks must enter for the same call on the same window. */
    public void barrier(WindowCall call, long window, long timeoutNanos) {
        barrier(Signature.window(call, window), timeoutNanos);
    }

    /** Returns every rank's card, by rank. All are of one length. */
    public List<byte[]> allGather(WindowCall call, byte[] card) {
        exchange.begin(Signature.window(call, 0), Waiter.FOREVER);
        try {
            return AllGather.run(exchange, card);
        } catch (RuntimeException | Error e) {
            exchange.abandon(e);
            throw e;
        } finally {
            exchange.end();
        }
    }

    private void barrier(long signature, long timeoutNanos) {
        exchange.begin(signature, timeoutNanos);
        try {
            Barrier.run(exchange);
        } catch (RuntimeException | Error e) {
            exchange.abandon(e);
            throw e;
        } finally {
            exchange.end();
        }
    }

    public void broadcast(Memory memory, long offset, long length, int root, long timeoutNanos) {
        exchange.begin(Signature.broadcast(length, root), timeoutNanos);
        try {
            Broadcast.run(exchange, memory, offset, length, root);
        } catch (RuntimeException | Error e) {
            exchange.abandon(e);
            throw e;
        } finally {
            exchange.end();
        }
    }

    public void allReduce(
            Memory in,
            long inOffset,
            Memory out,
            long outOffset,
            long count,
            Element element,
            Operator operator,
            long timeoutNanos) {
        exchange.begin(Signature.allReduce(count, element, operator), timeoutNanos);
        try {
            if (reduction == null) {
                reduction = new Reduction(allocations.allocate(Reduction.SCRATCH_BYTES));
            }
            reduction.prepare(operator, element);
            // The steps reach the scratch by its address, so another thread's close must not free it under them.
            reduction.scratch.retain();
            try {
                if (count * element.bytes() <= shortVectorBytes) {
                    RecursiveDoubling.run(exchange, reduction, in, inOffset, out, outOffset, count);
                } else {
                    ScatterGather.run(exchange, reduction, in, inOffset, out, outOffset, count);
                }
            } finally {
                reduction.scratch.release();
            }
        } catch (AcceleratorException e) {
            exchange.abandon(e);
            throw new MpiException("rank " + exchange.rank + ": allReduce failed: " + e.getMessage(), e);
        } catch (RuntimeException | Error e) {
            exchange.abandon(e);
            throw e;
        } finally {
            exchange.end();
        }
    }
}
