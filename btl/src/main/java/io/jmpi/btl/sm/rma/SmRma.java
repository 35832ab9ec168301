package io.jmpi.btl.sm.rma;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.btl.rma.RmaBtl;
import io.jmpi.btl.rma.RmaPeer;
import io.jmpi.btl.rma.RmaRegistration;
import io.jmpi.btl.sm.SmBtl;
import io.jmpi.btl.sm.SmConfig;
import io.jmpi.btl.sm.SmEndpoint;
import io.jmpi.btl.sm.copy.ExposureTable;
import io.jmpi.btl.sm.copy.SmRemoteKey;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One-sided access between the ranks of one host, and of a rank to itself. The origin does all the work before its call
 * returns. It loads, stores and updates memory that it can map or that lies in its own process, and has the kernel copy
 * the rest, on which it offers no updates. Updates are atomic against any {@code CpuAtomics} call, in any process.
 */
public final class SmRma implements RmaBtl {
    /** Small enough to stay in the cache between the copy in and the copy out. */
    static final int SCRATCH_BYTES = 128 << 10;

    final SmEndpoint endpoint;

    private final MemorySegment scratch = Arena.ofAuto().allocate(SCRATCH_BYTES, 64);
    private final BitSet slotsInUse = new BitSet();

    /** By slot, with null for a free one. */
    private final List<@Nullable SmRegistration> registrations = new ArrayList<>();

    private long lastSerial = SmEndpoint.MESSAGE_SERIAL;
    private boolean closed;

    /** Shares its segment and its peers with the transport for frames. */
    public SmRma(SmBtl frames) {
        this(frames.endpoint);
    }

    /** For a rank whose frames do not take shared memory. The {@code heap} stays the caller's to close. */
    public SmRma(SmConfig config, SharedHeap heap) {
        this(new SmEndpoint(config, heap));
    }

    private SmRma(SmEndpoint endpoint) {
        this.endpoint = endpoint;
        closed = !endpoint.retain(this);
    }

    @Override
    public byte[] address() {
        return endpoint.address.encode();
    }

    @Override
    public RmaPeer connect(byte[] peerAddress) {
        checkOpen();
        return new SmRmaPeer(this, endpoint.connect(peerAddress));
    }

    /** Unified memory is refused along with device memory, since the kernel cannot copy pages that a device holds. */
    @Override
    public @Nullable RmaRegistration expose(BufferRange range, long offset, long length) {
        checkOpen();
        Objects.checkFromIndexSize(offset, length, range.length());
        int slot = slotsInUse.nextClearBit(SmEndpoint.MESSAGE_SLOT + 1);
        if (range.location().isOnDevice() || slot == ExposureTable.SLOTS) {
            return null;
        }
        long address = range.address() + offset;
        SmRegistration registration = new SmRegistration(new SmRemoteKey(
                endpoint.address.id(), slot, ++lastSerial, address, endpoint.heap.offsetOf(address, length), length));
        while (registrations.size() <= slot) {
            registrations.add(null);
        }
        slotsInUse.set(slot);
        registrations.set(slot, registration);
        return registration;
    }

    @Override
    @SuppressWarnings("ForEachIterable") // an iterator would be allocated
    public boolean tryCutOff() {
        boolean complete = true;
        for (int slot = 0; slot < registrations.size(); slot++) {
            SmRegistration registration = registrations.get(slot);
            complete &= registration == null || registration.tryClose();
        }
        return complete;
    }

    @Override
    public void close() {
        var _ = tryCutOff();
        closed = true;
        endpoint.release(this);
    }

    /** The address of {@link #SCRATCH_BYTES} that the operation in progress may use. */
    long scratch() {
        return scratch.address();
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("the transport is closed");
        }
    }

    private final class SmRegistration implements RmaRegistration {
        private final SmRemoteKey key;
        private final ExposureTable.Exposure exposure;
        private boolean withdrawn;

        SmRegistration(SmRemoteKey key) {
            this.key = key;
            this.exposure = endpoint.publish(key.slot(), key.serial());
        }

        @Override
        public byte[] descriptor() {
            return key.encode();
        }

        @Override
        public boolean tryClose() {
            if (!withdrawn && (closed || exposure.tryWithdraw())) {
                withdrawn = true;
                registrations.set(key.slot(), null);
                slotsInUse.clear(key.slot());
            }
            return withdrawn;
        }
    }
}
