package io.jmpi.runtime.coll.device;

import static java.util.Objects.requireNonNull;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.CopyKernel;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.accelerator.ReductionKernel;
import io.jmpi.accelerator.ReductionSpec;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.DeviceCall;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.datatype.BufferRef;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One rank's launches for a call. Each reads the peers' buffers, and writes only this rank's own. The reduction splits
 * and brackets its vector as the algorithm {@code direct} does: the owner of a share starts with its own operand, and
 * goes on with those of the ranks before it. Immutable.
 */
final class PeerKernels {
    final Accelerator device;

    private final DeviceCall onDevice;
    private final CollCall call;
    private final Collective kind;
    private final int rank;
    private final int size;
    private final CopyKernel copier;
    private final @Nullable ReductionKernel reducer;

    private PeerKernels(CollModule comm, DeviceCall onDevice, CopyKernel copier, @Nullable ReductionKernel reducer) {
        this.device = onDevice.device();
        this.onDevice = onDevice;
        this.call = onDevice.call();
        this.kind = call.shape.collective();
        this.rank = comm.members.rank();
        this.size = comm.members.size();
        this.copier = copier;
        this.reducer = reducer;
    }

    /** Returns null unless the buffers are device-only, and their device has the kernels. */
    static @Nullable PeerKernels load(CollModule comm, CollCall call) {
        DeviceCall onDevice = DeviceCall.of(call, comm.rank.fallbacks());
        boolean swapsInPlace = call.shape.collective() == Collective.ALL_TO_ALL && call.buffers.length == 1;
        if (onDevice == null || swapsInPlace) {
            return null;
        }
        for (BufferRef buffer : call.buffers) {
            if (buffer.memory.location().kind() != MemoryType.DEVICE_ONLY) {
                return null;
            }
        }
        ReductionKernel reducer = call.op == null
                ? null
                : onDevice.loadReduction(
                        ReductionSpec.of(onDevice.operator(), onDevice.op().type().first));
        CopyKernel copier = call.op != null && reducer == null ? null : onDevice.loadCopyKernel();
        return copier == null ? null : new PeerKernels(comm, onDevice, copier, reducer);
    }

    /** Whether the result of a reduceScatter in place lies on a block that another rank has to read first. */
    boolean needsScratch() {
        return kind == Collective.REDUCE_SCATTER && call.buffers.length == 1 && output() != input() + startOf(rank);
    }

    /**
     * Combines this rank's share of all inputs.
     *
     * @param inputs the address of each peer's input, by rank
     * @param scratch where the result goes if {@link #needsScratch}
     */
    DeviceEvent reduce(long[] inputs, long scratch) {
        long[] operands = new long[size];
        operands[0] = input() + startOf(rank);
        for (int distance = 1; distance < size; distance++) {
            operands[distance] = inputs[Math.floorMod(rank - distance, size)] + startOf(rank);
        }
        long result = needsScratch() ? scratch : kind.splitsInput ? output() : output() + startOf(rank);
        return requireNonNull(reducer)
                .start(result, operands, bytesOf(rank) / call.shape.in().width(), onDevice.divisor(size));
    }

    DeviceEvent copyResultFrom(long scratch) {
        return device.startCopy(output(), scratch, call.blockBytes());
    }

    /**
     * Fills the output with a block from each rank.
     *
     * @param sources by rank, the address of each peer's output in an allReduce, and otherwise that of its input
     */
    DeviceEvent gather(long[] sources) {
        List<CopyKernel.Copy> copies = new ArrayList<>(size);
        // Each rank starts with another peer, so that they do not all read one device at a time.
        for (int distance = reducer == null ? 0 : 1; distance < size; distance++) {
            int owner = (rank + distance) % size;
            long skipped = reducer != null ? startOf(owner) : kind.splitsInput ? startOf(rank) : 0;
            long from = (owner == rank ? input() : sources[owner]) + skipped;
            long to = output() + startOf(owner);
            if (from != to) {
                copies.add(new CopyKernel.Copy(to, from, bytesOf(owner)));
            }
        }
        return copier.start(copies);
    }

    private long input() {
        return onDevice.addressOf(call.shape.in());
    }

    private long output() {
        return onDevice.addressOf(call.shape.out());
    }

    /** Where in the whole vector a rank's share starts, in bytes. */
    private long startOf(int owner) {
        return kind == Collective.ALL_REDUCE
                ? call.shape.count() * owner / size * call.shape.in().width()
                : owner * call.blockBytes();
    }

    private long bytesOf(int owner) {
        return startOf(owner + 1) - startOf(owner);
    }
}
