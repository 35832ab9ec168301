package io.jmpi;

import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollExecutor;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.CollRun;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.PlanConfig;
import io.jmpi.runtime.coll.plan.ScheduleKey;
import io.jmpi.runtime.coll.schedule.ScheduleSelector;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.Reduction;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A collective component for the sum of one long, on one communicator of thread ranks. Each odd rank hands its value to
 * the even rank before it through a slot in memory, and gets the result back in the same way. The even ranks run a
 * schedule among themselves, as the leaders of several hosts would.
 */
final class PairingComponent implements CollComponent {
    private static final PlanConfig CONFIG = new PlanConfig(List.of(), 1 << 20, false, false);
    private static final BufferOffset START = BufferOffset.of(0, Long.BYTES);
    private static final ScheduleKey ONE_LONG =
            new ScheduleKey(Collective.ALL_REDUCE, 1, 0, START, START, Long.BYTES, true);
    private static final BuiltInOp SUM = new BuiltInOp(Reduction.SUM, Primitive.LONG);

    final AtomicInteger runs = new AtomicInteger();
    final CountDownLatch firstRun = new CountDownLatch(1);
    final AtomicInteger closedSelectors = new AtomicInteger();
    final AtomicInteger closedRanks = new AtomicInteger();

    /** How often a cancelled run has to be asked before it has drained, as if a device were still at work. */
    final AtomicInteger drainsLeft = new AtomicInteger();

    private final Map<SlotId, Slot> slots = new ConcurrentHashMap<>();

    private record SlotId(long collective, int writer) {}

    private record Slot(long headerData, long value) {}

    @Override
    public @Nullable Selector query(CollModule comm) {
        int size = comm.members.size();
        if (size % 2 != 0) {
            return null;
        }
        int[] leaders = IntStream.range(0, size / 2).map(pair -> 2 * pair).toArray();
        Selector amongLeaders = new ScheduleSelector(comm, CONFIG, leaders);
        return new Selector() {
            @Override
            public @Nullable Plan plan(CollCall call) {
                boolean takes = call.shape.collective() == Collective.ALL_REDUCE
                        && call.shape.count() == 1
                        && SUM.equals(call.op);
                return takes ? run -> new Summing(call, run, amongLeaders) : null;
            }

            @Override
            public void close() {
                closedSelectors.incrementAndGet();
            }
        };
    }

    @Override
    public void close() {
        closedRanks.incrementAndGet();
    }

    private final class Summing implements CollExecutor {
        private final CollCall call;
        private final CollRun run;
        private final int rank;
        private final int partner;
        private final long[] value = new long[1];
        private final BufferRef staged = MpiBuffer.of(value).ref;

        /** Null at an odd rank. */
        private final @Nullable CollExecutor upperLevel;

        private Phase phase = Phase.NEW;

        private enum Phase {
            NEW,
            AWAITING_PARTNER,
            AMONG_LEADERS,
            CANCELLED
        }

        Summing(CollCall call, CollRun run, Selector amongLeaders) {
            this.call = call;
            this.run = run;
            this.rank = run.comm.members.rank();
            this.partner = run.comm.members.peer(rank ^ 1);
            this.upperLevel = rank % 2 == 0
                    ? amongLeaders.plan(new CollCall(ONE_LONG, SUM, staged)).newExecutor(run)
                    : null;
        }

        @Override
        public boolean isShort() {
            return false;
        }

        @Override
        public boolean advance() {
            if (phase == Phase.NEW) {
                runs.incrementAndGet();
                firstRun.countDown();
                call.buffers[call.shape.in().buffer()].copyTo(staged, Long.BYTES);
                phase = Phase.AWAITING_PARTNER;
                if (upperLevel == null) {
                    publish();
                }
            }
            if (phase == Phase.AWAITING_PARTNER) {
                Slot slot = slots.remove(partnersSlot());
                if (slot == null) {
                    return false;
                }
                run.checkHeaderData(partner, slot.headerData, Primitive.LONG);
                value[0] = upperLevel == null ? slot.value : value[0] + slot.value;
                phase = Phase.AMONG_LEADERS;
            }
            if (upperLevel != null) {
                if (!upperLevel.advance()) {
                    return false;
                }
                publish();
            }
            staged.copyTo(call.buffers[call.shape.out().buffer()], Long.BYTES);
            return true;
        }

        @Override
        public @Nullable Awaitable awaited() {
            if (phase == Phase.AWAITING_PARTNER) {
                return () -> slots.containsKey(partnersSlot());
            }
            return upperLevel == null ? null : upperLevel.awaited();
        }

        @Override
        public int awaitedPeer() {
            return phase == Phase.AWAITING_PARTNER ? partner : CollExecutor.super.awaitedPeer();
        }

        @Override
        public long position() {
            return phase.ordinal() + (upperLevel == null ? 0 : upperLevel.position());
        }

        @Override
        public void cancel() {
            phase = Phase.CANCELLED;
            if (upperLevel != null) {
                upperLevel.cancel();
            }
        }

        @Override
        public boolean drain() {
            return phase == Phase.CANCELLED
                    && drainsLeft.decrementAndGet() <= 0
                    && (upperLevel == null || upperLevel.drain());
        }

        @Override
        public void release() {
            phase = Phase.NEW;
            if (upperLevel != null) {
                upperLevel.release();
            }
        }

        private void publish() {
            slots.put(new SlotId(run.number(), rank), new Slot(run.sentHeaderData(Primitive.LONG), value[0]));
        }

        private SlotId partnersSlot() {
            return new SlotId(run.number(), rank ^ 1);
        }
    }
}
