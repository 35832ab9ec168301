package io.jmpi.runtime.coll;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.btl.memory.DriverMemory;
import io.jmpi.btl.memory.OwnedMemory;
import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.btl.memory.StagingPool;
import io.jmpi.sys.FallbackLog;
import io.jmpi.sys.NonBlocking;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The memory that a rank's collectives take from drivers: scratch memory on devices, and pinned. Thread-safe. */
public final class DeviceScratch {
    /** Each block is allocated, registered and opened by peers on its own, so there should be few. */
    private static final long SMALLEST_BYTES = 1 << 20;

    private final FallbackLog fallbacks;
    private final Map<Accelerator, ScratchPool> pools = new ConcurrentHashMap<>();

    /** Its monitor guards it, and the two fields after it. */
    private final StagingPool pinned = new StagingPool();

    private int loans;
    private boolean closed;

    DeviceScratch(FallbackLog fallbacks) {
        this.fallbacks = fallbacks;
    }

    /** Returns null, after a warning, if the device has no room. A framework may well have taken all of it. */
    public @Nullable OwnedMemory take(Accelerator device, long bytes) {
        assert NonBlocking.mayBlock("allocating device memory");
        MemoryLocation location = new MemoryLocation(MemoryType.DEVICE_ONLY, device);
        ScratchPool pool = pools.computeIfAbsent(
                device, _ -> new ScratchPool(length -> DriverMemory.allocateUninitialized(location, length)));
        try {
            return pool.take(Math.max(bytes, SMALLEST_BYTES));
        } catch (AcceleratorException refusal) {
            fallbacks.warnOfDevice(
                    "scratch",
                    "A collective on " + device + " takes a slower way, because the device has no room for " + bytes
                            + " bytes of scratch memory: " + refusal.getMessage() + ". Leave some of its memory free");
            return null;
        }
    }

    /** Never blocks. */
    public void give(OwnedMemory block) {
        Objects.requireNonNull(pools.get(block.location().requireDevice())).give(block);
    }

    /** As {@link StagingPool#take}. */
    public StagingBuffer takePinned(MemoryLocation location, long bytes) {
        synchronized (pinned) {
            if (closed) {
                throw new IllegalStateException("its rank has stopped");
            }
            StagingBuffer buffer = pinned.take(location, bytes);
            loans++;
            return buffer;
        }
    }

    public void give(StagingBuffer buffer) {
        synchronized (pinned) {
            buffer.release();
            loans--;
            freePinnedIfUnused();
        }
    }

    /** Another thread may still be inside a blocking call. What that has taken is freed when it comes back. */
    void close() {
        pools.values().forEach(ScratchPool::close);
        synchronized (pinned) {
            closed = true;
            freePinnedIfUnused();
        }
    }

    private void freePinnedIfUnused() {
        if (closed && loans == 0) {
            pinned.close();
        }
    }
}
