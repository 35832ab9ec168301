package io.jmpi.btl.ofi;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.ofi.FabricType;
import io.jmpi.ofi.Rma;
import io.jmpi.ofi.mr.Registration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One call of the provider, for part of a {@link RmaOperation}. It names the caller's registered memory, or else a
 * copy.
 *
 * <p>Short sources are always copied, before the caller's call returns, which is all that an inject promises.
 * libfabric's own inject reports nothing, so no flush could wait for it, and with the flag {@code FI_INJECT} EFA up to
 * 1.22 lets the card read a registered buffer after the call has returned.
 */
final class RmaFragment extends OpContext {
    /** Room for what goes out, and behind it for what an update fetches. */
    static final int SLOT_BYTES = 2 * RemoteMemory.REUSABLE_LENGTH;

    private static final long MAX_DIRECT_BYTES = 8 << 20;

    private final OfiRma btl;
    private @Nullable OfiRmaPeer peer;
    private @Nullable RmaOperation transfer;
    private @Nullable RegisteredBuffer copy;
    private long at;
    private long length;
    private long outgoing;
    private long incoming;
    private long descriptor;

    RmaFragment(OfiRma btl) {
        super(btl.postings);
        this.btl = btl;
    }

    RmaOperation transfer() {
        return Objects.requireNonNull(transfer);
    }

    /** Whether it holds one of the large staging regions. */
    boolean isStaged() {
        return copy != null && length > RemoteMemory.REUSABLE_LENGTH;
    }

    /** Takes the next bytes of a transfer, and fails that transfer if its source cannot be read. */
    void cut(OfiRmaPeer to, RmaOperation next) {
        peer = to;
        transfer = next;
        at = next.position;
        length = Math.min(next.length - at, longest(next));
        next.position += length;
        next.hold();
        Registration registration = next.registration;
        if (registration != null) {
            outgoing = next.registeredAddress + at;
            incoming = outgoing;
            descriptor = registration.descriptor();
            return;
        }
        try {
            takeCopy(next);
        } catch (RuntimeException e) {
            next.failLocally(e);
        }
    }

    @Override
    public long postSend() {
        RmaOperation t = transfer();
        Rma rma = btl.rma;
        long to = Objects.requireNonNull(peer).address;
        long remote = t.remote + at;
        long count = length / t.type.bytes();
        return switch (t.verb == RmaOperation.Verb.UPDATE && rma.mustFetch() ? RmaOperation.Verb.FETCH : t.verb) {
            case PUT -> rma.write(outgoing, length, descriptor, to, remote, t.key, context);
            case GET -> rma.read(incoming, length, descriptor, to, remote, t.key, context);
            case UPDATE ->
                rma.update(
                        ProviderAtomics.opOf(t.op), typeOf(t), outgoing, count, descriptor, to, remote, t.key, context);
            case FETCH ->
                rma.fetchAndUpdate(
                        ProviderAtomics.opOf(t.op),
                        typeOf(t),
                        outgoing,
                        count,
                        descriptor,
                        incoming,
                        descriptor,
                        to,
                        remote,
                        t.key,
                        context);
            case SWAP ->
                rma.compareAndSwap(
                        typeOf(t),
                        outgoing,
                        outgoing + Long.BYTES,
                        descriptor,
                        incoming,
                        descriptor,
                        to,
                        remote,
                        t.key,
                        context);
        };
    }

    @Override
    protected void completed(long ignored) {
        RmaOperation t = transfer;
        if (t == null) {
            return;
        }
        if (copy != null && t.destination != null && !t.hasFailed()) {
            try {
                t.destination.copyFrom(incoming, t.destinationOffset + at, length);
            } catch (RuntimeException e) {
                t.failLocally(e);
            }
        }
        Objects.requireNonNull(peer).onEnded(this);
        recycle();
    }

    @Override
    protected void failed(int error) {
        if (transfer != null) {
            transfer.fail(CompletionStatus.TRANSFER_FAILED, btl.endpoint.describe(error));
            Objects.requireNonNull(peer).onEnded(this);
            discard();
        }
    }

    /** Ends it for good, and ignores later reports: EFA of 1.17 makes one for each packet that fails. */
    void discard() {
        RmaOperation ended = transfer();
        transfer = null;
        ended.release();
    }

    /** Gives up what it holds, once the provider does not have it. */
    void recycle() {
        RmaOperation ended = transfer();
        if (copy != null) {
            copy.giveBack();
            copy = null;
        }
        transfer = null;
        btl.recycle(this);
        ended.release();
    }

    private long longest(RmaOperation t) {
        if (t.isUpdate()) {
            long count = t.verb == RmaOperation.Verb.SWAP ? 1 : btl.atomics.maxCount(t.op, t.type);
            return Math.min(count, BufferPools.STAGING_BYTES / 2 / t.type.bytes()) * t.type.bytes();
        }
        return Math.min(btl.rma.maxSize(), t.registration == null ? BufferPools.STAGING_BYTES : MAX_DIRECT_BYTES);
    }

    private void takeCopy(RmaOperation t) {
        boolean small = length <= RemoteMemory.REUSABLE_LENGTH;
        RegisteredBuffer region = small ? btl.slots.take() : btl.pools.takeStaging(t.location());
        copy = region;
        descriptor = region.descriptor();
        outgoing = region.address();
        incoming = outgoing + (!t.isUpdate() ? 0 : (small ? SLOT_BYTES : BufferPools.STAGING_BYTES) / 2);
        if (t.verb == RmaOperation.Verb.SWAP) {
            t.type.put(outgoing, t.replacement);
            t.type.put(outgoing + Long.BYTES, t.expected);
        } else if (t.source != null) {
            t.source.copyTo(t.sourceOffset + at, outgoing, length);
        }
    }

    private static FabricType typeOf(RmaOperation t) {
        return Objects.requireNonNull(ProviderAtomics.typeOf(t.op, t.type));
    }
}
