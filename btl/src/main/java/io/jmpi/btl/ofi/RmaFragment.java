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
    private @Nullable Lane lane;
    private @Nullable Registration registration;
    private @Nullable StagingBuffer staging;
    private @Nullable DeviceEvent pendingCopy;
    private boolean recycleAfterCopy;
    private boolean isTimed;
    private long timedSince;
    private long position;
    private long length;
    private long outgoing;
    private long incoming;
    private long descriptor;

    RmaFragment(OfiRma btl) {
        super(btl.rails.contexts);
        this.btl = btl;
    }

    RmaOperation operation() {
        return Objects.requireNonNull(operation);
    }

    Lane lane() {
        return Objects.requireNonNull(lane);
    }

    /** Starts to time the wait for the peer, unless that has been done. */
    void startClock() {
        if (!isTimed) {
            isTimed = true;
            timedSince = System.nanoTime();
        }
    }

    long waitedNanos(long now) {
        return isTimed ? now - timedSince : 0;
    }

    boolean hasLargeStaging() {
        return staging != null && length > RemoteMemory.REUSABLE_LENGTH;
    }

    /** Takes the next bytes of an operation, and fails that operation if its source cannot be read. */
    void assign(OfiRmaPeer to, RmaOperation next) {
        long total = next.access.length();
        boolean striped = !next.access.isAtomic() && total >= 2 * Route.MIN_STRIPE_BYTES;
        Lane inTurn = striped ? to.route.nextLane() : null;
        lane = inTurn != null && inTurn.peersRail < next.key.regions().size() ? inTurn : to.route.lane(0);
        operation = next;
        isTimed = false;
        peer = to;
        position = next.position;
        long longest = Math.min(btl.rma.maxSize(), MAX_DIRECT_BYTES);
        // Each stripe is cut into equal fragments, and the lanes take turns with those.
        long stripe = striped ? to.route.stripeLength(total) : total;
        length = Math.min(total - position, Math.ceilDiv(stripe, Math.ceilDiv(stripe, longest)));
        next.retain();
        registration = next.tryRegister(lane.rail.registrar(), length);
        if (registration != null) {
            outgoing = next.registeredAddress();
            descriptor = registration.descriptor();
            next.position += length;
            return;
        }
        length = Math.min(total - position, Math.min(longest, maxStagedLength(next)));
        next.position += length;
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
            return pendingCopy == null && (registration == null || registration.isReady());
        } catch (AcceleratorException e) {
            o.failLocally(e);
            return false;
        }
    }

    @Override
    long post() {
        RmaAccess access = operation().access;
        RemoteKey.Region region = operation().key.regions().get(lane().peersRail);
        long remote = region.base() + access.offset() + position;
        Rma.Call call = new Rma.Call(outgoing, length, descriptor, lane().address(), remote, region.key(), context);
        Rma rma = lane().rail.endpoint.rma();
        return switch (access.kind()) {
            case PUT -> rma.write(call);
            case GET -> rma.read(call);
            case UPDATE -> rma.update(call, access.op(), access.type(), access.result() != null, incoming);
            case SWAP -> rma.compareAndSwap(call, access.type(), outgoing + Long.BYTES, incoming);
        };
    }

    @Override
    void completed(long ignored) {
        RmaOperation o = operation;
        if (o == null) {
            return;
        }
        Rail rail = lane().rail;
        rail.bytesSent += o.access.kind() == RmaAccess.Kind.GET ? 0 : length;
        rail.bytesReceived += o.access.result() == null ? 0 : length;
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
            operation.fail(CompletionStatus.TRANSFER_FAILED, lane().describe(error));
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
        if (registration != null) {
            registration.release();
            registration = null;
        }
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

    private long maxStagedLength(RmaOperation o) {
        if (o.access.isAtomic()) {
            ElementType type = o.access.type();
            long count = o.access.kind() == RmaAccess.Kind.SWAP ? 1 : btl.rma.maxCount(o.access.op(), type);
            return Math.min(count, StagingPool.MAX_BYTES / 2 / type.bytes()) * type.bytes();
        }
        return Math.min(StagingPool.MAX_BYTES, btl.endpoint.longestStagedAccess());
    }

    /** An update has its operands in the first half of the buffer, and fetches into the second. */
    private void stage(RmaOperation o) {
        RmaAccess access = o.access;
        StagingBuffer buffer = lane().takeStaging(o.location(), access.isAtomic() ? 2 * length : length);
        staging = buffer;
        descriptor = lane().rail.registrationOf(buffer).descriptor();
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
