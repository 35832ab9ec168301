package io.jmpi.btl.memory;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import java.lang.foreign.Arena;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Host buffers through which payloads are staged, for a device or for a NIC. They are cut from slabs, since pinning and
 * registering are slow, and the slabs are kept until the pool is closed. Not thread-safe: use it under its owner's
 * lock.
 */
public final class StagingPool implements AutoCloseable {
    /** The capacity of the largest buffer. A longer payload is staged in chunks. */
    public static final int MAX_BYTES = 256 << 10;

    private static final int MIN_BYTES = 256;
    private static final int SLAB_BYTES = 1 << 20;
    private static final int PAGE = 4096;

    private final @Nullable LongBinaryOperator registrar;

    /** The key of plain host memory is null. */
    private final Map<@Nullable Accelerator, Slabs> byDevice = new HashMap<>();

    private final List<Runnable> frees = new ArrayList<>();
    private boolean warned;
    private boolean closed;

    public StagingPool() {
        this(null);
    }

    /**
     * A pool whose buffers a NIC can reach.
     *
     * @param registrar registers a slab, given its address and length, and returns a number for
     *     {@link StagingBuffer#slab}. End those registrations before closing the pool.
     */
    public StagingPool(@Nullable LongBinaryOperator registrar) {
        this.registrar = registrar;
    }

    /**
     * Lends a buffer of at least {@code bytes}, which may be {@link #MAX_BYTES} at most. If the payload is on a device,
     * that device's driver has pinned the buffer, so that its copies are fast and do not block.
     *
     * @param location where the payload lies
     */
    public StagingBuffer take(MemoryLocation location, long bytes) {
        if (bytes < 0 || bytes > MAX_BYTES) {
            throw new IllegalArgumentException("a staging buffer holds 0 to " + MAX_BYTES + " bytes, not " + bytes);
        }
        if (closed) {
            throw new IllegalStateException("the staging pool is closed");
        }
        Accelerator device = location.isOnDevice() ? location.device() : null;
        Slabs slabs = byDevice.get(device);
        if (slabs == null) {
            slabs = new Slabs(device);
            byDevice.put(device, slabs);
        }
        StagingBuffer buffer = slabs.take(sizeClass(bytes));
        buffer.taken = true;
        return buffer;
    }

    /** Frees all buffers, including those on loan, so no copy may be under way. A second call does nothing. */
    @Override
    public void close() {
        closed = true;
        for (Runnable free : frees) {
            try {
                free.run();
            } catch (AcceleratorException e) {
                warnOnce("Cannot free a staging buffer: " + e.getMessage());
            }
        }
        frees.clear();
    }

    /** The smallest {@code n} for which {@code MIN_BYTES << n} is enough. */
    private static int sizeClass(long bytes) {
        return Long.SIZE - Long.numberOfLeadingZeros((bytes - 1) / MIN_BYTES);
    }

    /** Returns memory that the device's driver has pinned, or ordinary memory if it will not, which is only slower. */
    @SuppressWarnings("MustBeClosedChecker") // by close
    private long allocateSlab(@Nullable Accelerator device) {
        if (device != null && device.canAllocate(MemoryType.PINNED)) {
            try {
                long address = device.allocate(MemoryType.PINNED, SLAB_BYTES);
                frees.add(() -> device.free(MemoryType.PINNED, address));
                return address;
            } catch (AcceleratorException e) {
                warnOnce("Payloads of " + device + " are staged through pageable memory: " + e.getMessage());
            }
        }
        Arena arena = Arena.ofShared();
        frees.add(arena::close);
        return arena.allocate(SLAB_BYTES, PAGE).address();
    }

    private void warnOnce(String message) {
        if (!warned) {
            warned = true;
            System.getLogger("io.jmpi.memory").log(System.Logger.Level.WARNING, message);
        }
    }

    /** The buffers of one device, or of the host. */
    private final class Slabs {
        private final @Nullable Accelerator device;
        private final List<ArrayDeque<StagingBuffer>> freeLists = new ArrayList<>();

        // The newest slab, from which new buffers are cut.
        private long slab;
        private int used = SLAB_BYTES;
        private long slabNumber;

        Slabs(@Nullable Accelerator device) {
            this.device = device;
            while (freeLists.size() <= sizeClass(MAX_BYTES)) {
                freeLists.add(new ArrayDeque<>());
            }
        }

        StagingBuffer take(int sizeClass) {
            ArrayDeque<StagingBuffer> freeList = freeLists.get(sizeClass);
            if (!freeList.isEmpty()) {
                return freeList.pop();
            }
            int capacity = MIN_BYTES << sizeClass;
            if (used + capacity > SLAB_BYTES) {
                slab = allocateSlab(device);
                used = 0;
            }
            // If this throws, the next call tries the same slab again.
            if (used == 0 && registrar != null) {
                slabNumber = registrar.applyAsLong(slab, SLAB_BYTES);
            }
            used += capacity;
            return new StagingBuffer(freeList, slab + used - capacity, capacity, slabNumber);
        }
    }
}
