package io.jmpi.runtime.coll.nccl;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.nccl.NcclCommunicator;
import io.jmpi.accelerator.nccl.NcclLibrary;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollExecutor;
import io.jmpi.runtime.coll.CollRun;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.ScheduleKey;
import io.jmpi.runtime.datatype.BufferRef;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gives a communicator its counterpart in NCCL, as the first part of a collective. Rank 0 makes an id and broadcasts
 * it, and all ranks connect. If one fails, NCCL may leave the others waiting for good. So the ranks compare how far
 * they are, at ever longer intervals, until all have connected or one has failed.
 */
final class NcclSetup {
    private static final long FIRST_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final BufferOffset START = BufferOffset.of(0, 1);

    private static final byte CONNECTING = 0;
    private static final byte CONNECTED = 1;
    private static final byte FAILED = 2;

    private final NcclSelector selector;
    private final NcclCommunicator communicator;
    private final RankExchange votes;
    private final CollExecutor broadcast;

    /** All zeros if rank 0 could not make one. */
    private final byte[] id = new byte[NcclLibrary.ID_BYTES];

    private Step step = Step.MAKE_ID;
    private DeviceEvent task;
    private Awaitable wait;
    private long intervalNanos = FIRST_INTERVAL_NANOS;

    private enum Step {
        MAKE_ID,
        BROADCAST_ID,
        CONNECT,
        COMPARE,
        ENDED
    }

    /** The run holds the GPUs of all ranks. */
    NcclSetup(NcclSelector selector, CollRun run, RankExchange votes) {
        this.selector = selector;
        this.votes = votes;
        ScheduleKey shape = new ScheduleKey(Collective.BROADCAST, id.length, 0, START, START, 1, true);
        this.broadcast = selector.schedules
                .plan(new CollCall(shape, null, BufferRef.of(id)))
                .newExecutor(run);
        this.communicator = selector.startCommunicator();
        this.task = run.comm.members.rank() == 0 ? communicator.startMakingId(id) : DeviceEvent.DONE;
        this.wait = TaskWait.of(task);
    }

    /** The schedule that is under way, if any. */
    @Nullable
    CollExecutor messages() {
        return step == Step.BROADCAST_ID ? broadcast : step == Step.COMPARE ? votes.messages : null;
    }

    /** What it waits for if it has no {@link #messages}. */
    Awaitable awaited() {
        return wait;
    }

    /** As {@link CollExecutor#advance}. If it has failed, which it does at all ranks, it has aborted the selector. */
    boolean advance() {
        while (step != Step.ENDED) {
            CollExecutor messages = messages();
            if (!(messages == null ? wait.isDone() : messages.advance())) {
                return false;
            }
            if (messages != null) {
                messages.release();
            }
            step = switch (step) {
                case MAKE_ID -> {
                    warnIfFailed();
                    yield Step.BROADCAST_ID;
                }
                case BROADCAST_ID -> connect();
                case CONNECT -> {
                    boolean ended = TaskWait.hasEnded(task);
                    votes.vote(!ended ? CONNECTING : warnIfFailed() ? FAILED : CONNECTED);
                    yield Step.COMPARE;
                }
                case COMPARE, ENDED ->
                    votes.anyVoted(FAILED) ? fail() : votes.allVoted(CONNECTED) ? Step.ENDED : awaitConnection();
            };
        }
        return true;
    }

    private Step connect() {
        if (Arrays.equals(id, new byte[id.length])) {
            return fail();
        }
        task = communicator.startConnecting(id);
        return awaitConnection();
    }

    private Step awaitConnection() {
        DeviceEvent connection = task;
        wait = TaskWait.within(intervalNanos, () -> TaskWait.hasEnded(connection));
        intervalNanos *= 2;
        return Step.CONNECT;
    }

    private Step fail() {
        selector.abort();
        return Step.ENDED;
    }

    private boolean warnIfFailed() {
        AcceleratorException failure = TaskWait.failureOf(task);
        if (failure != null) {
            selector.warn(
                    "set-up",
                    failure.getMessage() + ". NCCL needs a GPU of its own for each rank, and NCCL_DEBUG=WARN makes it"
                            + " print more");
        }
        return failure != null;
    }
}
