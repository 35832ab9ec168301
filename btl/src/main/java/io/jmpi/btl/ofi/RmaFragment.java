package io.jmpi.btl.ofi;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.ElementType;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.btl.memory.StagingPool;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.rma.RmaAccess;
import io.jmpi.ofi.Rma;
import io.jmpi.ofi.mr.Registration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One call of the provider, for part of an {@link RmaOperation}. It names the caller's registered memory, or else a
 * staging buffer. A device's copy into that buffer precedes the call, and its copy out of the buffer follows the
 * completion. {@link OfiRma} polls both.
 *
 * <p>A short source in host memory is always copied before the caller's call returns, which is all that an inject
 * promises. libfabric's own inject reports nothing, so no flush could wait for it, and with the flag {@code FI_INJECT}
 * EFA up to 1.22 lets the NIC read a registered buffer after the call has returned.
 */
final class RmaFragment extends OpContext {
    private static final long MAX_DIRECT_BYTES = 8 << 20;

    private final OfiRma btl;
    private @Nullable OfiRmaPeer peer;
    private @Nullable RmaOperation operation;
    private @Nullable StagingBuffer staging;
    private @Nullable DeviceEvent pendingCopy;
    private boolean recycleAfterCopy;
    private long position;
    private long length;
    private long outgoing;
    private long incoming;
    private long descriptor;

    RmaFragment(OfiRma btl) {
        super(btl.resources.contexts);
        this.btl = btl;
    }

    RmaOperation operation() {
        return Objects.requireNonNull(operation);
    }

    boolean hasLargeStaging() {
        return staging != null && length > RemoteMemory.REUSABLE_LENGTH;
    }

    /** Takes the next bytes of an operation, and fails that operation if its source cannot be read. */
    void assign(OfiRmaPeer to, RmaOperation next) {
        peer = to;
        operation = next;
        position = next.position;
        length = Math.min(next.access.length() - position, maxLength(next));
        next.position += length;
        next.retain();
        Registration registration = next.registration;
        if (registration != null) {
            outgoing = next.registeredAddress + position;
            descriptor = registration.descriptor();
            return;
        }
        try {
            stage(next);
        } catch (RuntimeException e) {
            next.failLocally(e);
        }
    }

    /** Whether the provider may be given the local memory now. */
    boolean isReady() {
        RmaOperation o = operation();
        try {
            return pendingCopy == null && (o.registration == null || o.registration.isReady());
        } catch (AcceleratorException e) {
            o.failLocally(e);
            return false;
        }
    }

    @Override
    long post() {
        RmaAccess access = operation().access;
        RemoteKey key = operation().key;
        long remote = key.base() + access.offset() + position;
        Rma.Call call = new Rma.Call(
                outgoing, length, descriptor, Objects.requireNonNull(peer).address, remote, key.key(), context);
        return switch (access.kind()) {
            case PUT -> btl.rma.write(call);
            case GET -> btl.rma.read(call);
            case UPDATE -> btl.rma.update(call, access.op(), access.type(), access.result() != null, incoming);
            case SWAP -> btl.rma.compareAndSwap(call, access.type(), outgoing + Long.BYTES, incoming);
        };
    }

    @Override
    void completed(long ignored) {
        RmaOperation o = operation;
        if (o == null) {
            return;
        }
        if (staging != null && o.access.result() != null && !o.hasFailed()) {
            try {
                onCopyStarted(o.access.result().startCopyFrom(incoming, o.access.resultOffset() + position, length));
            } catch (RuntimeException e) {
                o.failLocally(e);
            }
        }
        Objects.requireNonNull(peer).onEnded(this);
        recycle();
    }

    @Override
    void failed(int error) {
        if (operation != null) {
            operation.fail(CompletionStatus.TRANSFER_FAILED, btl.endpoint.describe(error));
            Objects.requireNonNull(peer).onEnded(this);
            discard();
        }
    }

    /** Returns whether the pending copy has ended, and if so acts on that. */
    boolean pollCopy() {
        RmaOperation o = operation();
        try {
            if (!Objects.requireNonNull(pendingCopy).isDone()) {
                return false;
            }
        } catch (RuntimeException e) {
            o.failLocally(e);
        }
        pendingCopy = null;
        o.onCopyEnded();
        if (recycleAfterCopy) {
            recycle();
        }
        return true;
    }

    /** Ends the fragment for good, and ignores later reports: EFA of 1.17 makes one for each packet that fails. */
    void discard() {
        RmaOperation ended = operation();
        operation = null;
        ended.release();
    }

    /** Frees a fragment that the provider does not have, now or once its pending copy has ended. */
    void recycle() {
        recycleAfterCopy = pendingCopy != null;
        if (!recycleAfterCopy) {
            if (staging != null) {
                staging.release();
                staging = null;
            }
            discard();
            btl.freeFragments.push(this);
        }
    }

    private long maxLength(RmaOperation o) {
        if (o.access.isAtomic()) {
            ElementType type = o.access.type();
            long count = o.access.kind() == RmaAccess.Kind.SWAP ? 1 : btl.rma.maxCount(o.access.op(), type);
            return Math.min(count, StagingPool.MAX_BYTES / 2 / type.bytes()) * type.bytes();
        }
        long staged = Math.min(StagingPool.MAX_BYTES, btl.endpoint.longestStagedAccess());
        return Math.min(btl.rma.maxSize(), o.registration == null ? staged : MAX_DIRECT_BYTES);
    }

    /** An update has its operands in the first half of the buffer, and fetches into the second. */
    private void stage(RmaOperation o) {
        RmaAccess access = o.access;
        StagingBuffer buffer = btl.resources.staging.take(o.location(), access.isAtomic() ? 2 * length : length);
        staging = buffer;
        descriptor = buffer.descriptor();
        outgoing = buffer.address();
        incoming = outgoing + (access.isAtomic() ? buffer.capacity() / 2 : 0);
        if (access.kind() == RmaAccess.Kind.SWAP) {
            access.type().put(outgoing, access.replacement());
            access.type().put(outgoing + Long.BYTES, access.expected());
        } else if (access.source() != null) {
            onCopyStarted(access.source().startCopyTo(access.sourceOffset() + position, outgoing, length));
        }
    }

    private void onCopyStarted(DeviceEvent copy) {
        if (!copy.isDone()) {
            pendingCopy = copy;
            operation().pendingCopies++;
            btl.copyingFragments.add(this);
        }
    }
}
