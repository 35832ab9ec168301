package io.jmpi.runtime.coll.sm;

import io.jmpi.mtl.Engine;
import io.jmpi.mtl.progress.WaitResult;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.Reduction;
import io.jmpi.sys.DontInline;
import org.jspecify.annotations.Nullable;

/**
 * Runs a round of the {@link ShortProtocol} straight through, for a blocking call in which nothing goes wrong. If
 * something does, or a wait lasts long, an {@link SmExecutor} takes the round over. Guarded by the collective lock.
 */
final class SmFastPath implements CollComponent.FastPath {
    private final SmModule module;
    private final ShortProtocol protocol;
    private final Engine engine;
    private final int rank;
    private final int size;
    private final Round round = new Round();
    private final CounterWait wait;
    private boolean unfinished;

    SmFastPath(SmModule module) {
        this.module = module;
        this.protocol = module.shortProtocol;
        this.engine = module.comm.engine;
        this.rank = module.members.rank();
        this.size = module.members.size();
        this.wait = new CounterWait(module);
    }

    @Override
    public boolean takes(Collective kind, long blockBytes, @Nullable Reduction reduction, Primitive type) {
        return module.component.isShort(kind, blockBytes, reduction, type, size);
    }

    @Override
    public boolean isReady() {
        return module.segment() != null && module.isIdle();
    }

    @Override
    @DontInline
    public boolean tryRun(
            Collective kind,
            @Nullable BufferRef in,
            @Nullable BufferRef out,
            int blockBytes,
            @Nullable Reduction reduction,
            int root,
            long sequence,
            long headerData) {
        protocol.claim(round, kind, blockBytes);
        unfinished = true;
        wait.sequence = sequence;
        CollSegment segment = module.segment();
        if (segment == null) {
            return false;
        }
        if (kind == Collective.BARRIER) {
            module.pollMessages();
        } else {
            var _ = module.pollNowAndThen();
        }
        if (!kind.onlyRootSends || rank == root) {
            while (!protocol.hasRoom(segment, round, wait)) {
                if (!await(segment)) {
                    return false;
                }
            }
            if (in == null) {
                protocol.publish(segment, round, headerData);
            } else {
                protocol.publish(segment, round, in.memory, in.offset, headerData);
            }
        }
        if (kind.onlyRootSends) {
            if (rank != root && !hasSent(segment, root, headerData)) {
                return false;
            }
        } else if (!kind.onlyRootReceives || rank == root) {
            for (int source = 0; source < size; source++) {
                if (source != rank && !hasSent(segment, source, headerData)) {
                    return false;
                }
            }
        }
        if (out != null && reduction != null) {
            protocol.reduce(segment, round, reduction, out.type.primitive, out.memory, out.offset, blockBytes);
        } else if (out != null) {
            protocol.copyOut(segment, round, kind, root, out.memory, out.offset, blockBytes);
        }
        unfinished = false;
        segment.raise(CollSegment.DONE, round.number + 1);
        return true;
    }

    /** Gives an executor the round that this path has left unfinished, and returns false if there is none. */
    boolean handOver(Round to) {
        if (!unfinished) {
            return false;
        }
        unfinished = false;
        to.copyFrom(round);
        return true;
    }

    /** Waits for a rank's slot, and returns whether it has come and is of the very same call. */
    private boolean hasSent(CollSegment segment, int source, long headerData) {
        return (ShortProtocol.hasPublished(segment, round, source, wait) || await(segment))
                && ShortProtocol.headerData(segment, round, source) == headerData;
    }

    private boolean await(CollSegment segment) {
        return wait.awaitBriefly(segment, /* isLong */ false)
                || (engine.await(wait, Waiter.SLICE_NANOS) == WaitResult.DONE && wait.isMet(segment));
    }
}
