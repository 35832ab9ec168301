package io.jmpi.runtime.coll.sm;

import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollExecutor;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.ScheduleKey;
import io.jmpi.runtime.coll.schedule.ScheduleSelector;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.Reduction;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Serves a communicator that spans several hosts. A barrier, a short broadcast or a short allReduce goes through a
 * segment within each host, and as a schedule among the hosts' first ranks, which are their leaders.
 */
final class TwoLevelSelector implements CollComponent.Selector {
    private final SmComponent component;
    private final int largestHost;

    // For each rank, the index of its host, and its index on that host.
    private final int[] hostOf;
    private final int[] placeOf;

    private final int host;

    /** Null if this rank is alone on its host. */
    private final @Nullable SmModule withinHost;

    /** Null unless this rank is a leader. */
    private final @Nullable ScheduleSelector amongLeaders;

    /** Takes the ranks of each host, in order. */
    TwoLevelSelector(SmComponent component, CollModule comm, List<int[]> hosts) {
        this.component = component;
        this.hostOf = new int[comm.members.size()];
        this.placeOf = new int[hostOf.length];
        int[] leaders = new int[hosts.size()];
        int largest = 0;
        for (int index = 0; index < leaders.length; index++) {
            int[] ranks = hosts.get(index);
            leaders[index] = ranks[0];
            largest = Math.max(largest, ranks.length);
            for (int place = 0; place < ranks.length; place++) {
                hostOf[ranks[place]] = index;
                placeOf[ranks[place]] = place;
            }
        }
        int rank = comm.members.rank();
        this.largestHost = largest;
        this.host = hostOf[rank];
        this.withinHost = hosts.get(host).length == 1 ? null : new SmModule(component, comm, hosts.get(host));
        this.amongLeaders = placeOf[rank] == 0 ? new ScheduleSelector(comm, component.config, leaders) : null;
    }

    @Override
    public CollComponent.@Nullable Plan plan(CollCall call) {
        if (!takes(call)) {
            return null;
        }
        List<CollComponent.Plan> stages = new ArrayList<>();
        switch (call.shape.collective()) {
            case BARRIER -> {
                addWithinHost(stages, call);
                addAmongLeaders(stages, call);
                addWithinHost(stages, call);
            }
            case BROADCAST -> {
                int root = call.shape.root();
                if (hostOf[root] == host) {
                    addWithinHost(stages, broadcast(call.buffers[0], placeOf[root]));
                }
                addAmongLeaders(stages, broadcast(call.buffers[0], hostOf[root]));
                if (hostOf[root] != host) {
                    addWithinHost(stages, broadcast(call.buffers[0], 0));
                }
            }
            default -> {
                BufferRef out = call.buffers[call.shape.out().buffer()];
                addWithinHost(stages, call);
                addAmongLeaders(stages, withinHost == null ? call : inPlace(call, out));
                addWithinHost(stages, broadcast(out, 0));
            }
        }
        return run -> {
            CollExecutor[] executors = new CollExecutor[stages.size()];
            for (int stage = 0; stage < executors.length; stage++) {
                executors[stage] = stages.get(stage).newExecutor(run);
            }
            return new StagedExecutor(executors);
        };
    }

    @Override
    public void close() {
        if (withinHost != null) {
            withinHost.close();
        }
    }

    /** An average would be divided at each level, and a reproducible result takes no account of hosts. */
    private boolean takes(CollCall call) {
        Collective kind = call.shape.collective();
        Reduction reduction = call.op == null ? null : call.op.reduction();
        Primitive type = call.op instanceof BuiltInOp op ? op.type() : Primitive.BYTE;
        return (kind == Collective.BARRIER
                        || kind == Collective.BROADCAST
                        || (kind == Collective.ALL_REDUCE
                                && reduction != Reduction.AVG
                                && !component.config.reproducible()))
                && component.isShort(kind, call.blockBytes(), reduction, type, largestHost);
    }

    private void addWithinHost(List<CollComponent.Plan> stages, CollCall call) {
        if (withinHost != null) {
            stages.add(new SmPlan(withinHost, call, true));
        }
    }

    private void addAmongLeaders(List<CollComponent.Plan> stages, CollCall call) {
        if (amongLeaders != null) {
            stages.add(amongLeaders.plan(call));
        }
    }

    private static CollCall broadcast(BufferRef buffer, int root) {
        BufferOffset start = BufferOffset.of(0, 1);
        return new CollCall(
                new ScheduleKey(Collective.BROADCAST, buffer.byteSize, root, start, start, 1, true), null, buffer);
    }

    private static CollCall inPlace(CollCall call, BufferRef buffer) {
        ScheduleKey shape = call.shape;
        BufferOffset start = BufferOffset.of(0, shape.out().width());
        return new CollCall(
                new ScheduleKey(
                        shape.collective(), shape.count(), 0, start, start, shape.workingBytes(), shape.commutative()),
                call.op,
                buffer);
    }
}
