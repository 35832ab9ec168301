package io.jmpi.runtime.coll.nccl;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.nccl.NcclLibrary;
import io.jmpi.accelerator.nccl.NcclOperation;
import io.jmpi.accelerator.nccl.NcclOperation.Kind;
import io.jmpi.accelerator.nccl.NcclOperation.Operator;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollExecutor;
import io.jmpi.runtime.coll.CollRun;
import io.jmpi.runtime.coll.DeviceCall;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.PlanConfig;
import io.jmpi.runtime.coll.plan.Rule;
import io.jmpi.runtime.coll.plan.ScheduleKey;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.BuiltInOp;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A call that NCCL can carry out if the buffers of all ranks suit it, and whether those of this rank do. */
final class NcclPlan implements CollComponent.Plan {
    /** Up to this length of a call's larger buffer, it is not worth having the ranks agree. */
    private static final long MAX_SHORT_BYTES = 64 << 10;

    final NcclSelector selector;

    /** Null if this rank's buffers do not suit. */
    final @Nullable OnDevice own;

    private final CollCall call;
    private volatile CollComponent.@Nullable Plan fallback;

    /** This rank's part of the call, and the GPU that holds its buffers. */
    record OnDevice(Accelerator device, NcclOperation operation) {}

    private NcclPlan(NcclSelector selector, CollCall call, @Nullable OnDevice own) {
        this.selector = selector;
        this.call = call;
        this.own = own;
    }

    /** Returns null, at all ranks alike, for a call that never goes to NCCL. */
    static @Nullable NcclPlan of(NcclSelector selector, CollCall call) {
        Collective collective = call.shape.collective();
        Kind kind = kindOf(collective);
        PlanConfig config = selector.component.config;
        int blocks = collective.splitsInput || collective.joinsOutput ? selector.comm.members.size() : 1;
        if (kind == null
                || call.blocks != null
                || call.blockBytes() * blocks <= MAX_SHORT_BYTES
                || config.overrides().stream().map(Rule::collective).anyMatch(collective::equals)) {
            return null;
        }
        ElementType type = ElementType.UINT8;
        Operator operator = null;
        if (call.op != null) {
            if (!(call.op instanceof BuiltInOp op) || (operator = operatorOf(op, config)) == null) {
                return null;
            }
            type = op.type().first;
        }
        Accelerator device = deviceOf(call);
        if (device == null || !hasFormInNccl(call, selector.comm.members.rank())) {
            return new NcclPlan(selector, call, null);
        }
        ScheduleKey shape = call.shape;
        long in = addressOf(call, shape.in());
        long out = addressOf(call, shape.out());
        NcclOperation operation = new NcclOperation(kind, in, out, shape.count(), type, operator, shape.root());
        boolean aligned = type.isAligned(in) && type.isAligned(out);
        return new NcclPlan(selector, call, aligned ? new OnDevice(device, operation) : null);
    }

    @Override
    public CollExecutor newExecutor(CollRun run) {
        return new NcclExecutor(this, run);
    }

    /** This rank's part, which must exist. It throws if the program has freed a buffer since the call. */
    NcclOperation operation() {
        for (BufferRef buffer : call.buffers) {
            DeviceCall.checkAllocated(buffer.memory);
        }
        return Objects.requireNonNull(own).operation();
    }

    /** The plan of the next component. Making it may load a kernel, so the rank's lock must not be held. */
    CollComponent.Plan fallback() {
        CollComponent.Plan known = fallback;
        if (known == null) {
            known = selector.comm.planAfter(selector, call);
            fallback = known;
        }
        return known;
    }

    private static @Nullable Kind kindOf(Collective collective) {
        return switch (collective) {
            case ALL_REDUCE -> Kind.ALL_REDUCE;
            case REDUCE -> Kind.REDUCE;
            case REDUCE_SCATTER -> Kind.REDUCE_SCATTER;
            case ALL_GATHER -> Kind.ALL_GATHER;
            case BROADCAST -> Kind.BROADCAST;
            case ALL_TO_ALL -> Kind.ALL_TO_ALL;
            default -> null;
        };
    }

    /** NCCL's MIN and MAX would drop a NaN, and it brackets a sum as the links between the GPUs suggest. */
    private static @Nullable Operator operatorOf(BuiltInOp op, PlanConfig config) {
        boolean floats = op.type().first.isFloatingPoint();
        if (op.type().form != Primitive.Form.SCALAR
                || !NcclOperation.supports(op.type().first)
                || (floats && config.reproducible())) {
            return null;
        }
        return switch (op.reduction()) {
            case SUM -> Operator.SUM;
            case PROD -> Operator.PROD;
            case AVG -> Operator.AVG;
            case MIN -> floats ? null : Operator.MIN;
            case MAX -> floats ? null : Operator.MAX;
            default -> null;
        };
    }

    /** The one GPU of CUDA or ROCm that holds all the buffers, or null. A buffer with gaps has no range. */
    private static @Nullable Accelerator deviceOf(CollCall call) {
        Accelerator common = null;
        for (BufferRef buffer : call.buffers) {
            if (!buffer.isOnDevice() || buffer.memory.range() == null) {
                return null;
            }
            Accelerator device = buffer.memory.location().requireDevice();
            if (!NcclLibrary.VENDORS.contains(device.vendor()) || (common != null && !common.equals(device))) {
                return null;
            }
            common = device;
        }
        return common;
    }

    /** In place, NCCL has no allToAll, and leaves the result of a reduceScatter only on the rank's own block. */
    private static boolean hasFormInNccl(CollCall call, int rank) {
        ScheduleKey shape = call.shape;
        return shape.in().buffer() != shape.out().buffer()
                || switch (shape.collective()) {
                    case ALL_TO_ALL -> false;
                    case REDUCE_SCATTER -> shape.out().offset() - shape.in().offset() == rank * call.blockBytes();
                    default -> true;
                };
    }

    private static long addressOf(CollCall call, BufferOffset at) {
        return DeviceCall.addressOf(call.memoryAt(at)) + call.offsetAt(at);
    }
}
