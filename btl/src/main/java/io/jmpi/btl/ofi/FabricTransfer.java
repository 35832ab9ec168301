package io.jmpi.btl.ofi;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.btl.memory.StagingPool;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.mr.Registration;
import org.jspecify.annotations.Nullable;

/**
 * One tagged message to or from a peer, or one RDMA read from it, in the caller's memory or in a staging buffer. It
 * takes the first lane unless it is {@linkplain #moveTo moved}. It is reusable once it has ended. If it fails, {@link
 * #onFailed} is called in place of {@link #onEnded}.
 */
public abstract class FabricTransfer extends OpContext {
    public static final int STAGING_BYTES = StagingPool.MAX_BYTES;

    enum Kind {
        SEND,
        RECEIVE,
        READ
    }

    private final OfiChannel channel;
    private final OfiBtl btl;
    private Lane lane;
    private @Nullable StagingBuffer staging;
    private @Nullable Registration registration;
    private Kind kind = Kind.SEND;
    private long address;
    private long length;
    private long descriptor;
    private long tagOrKey;
    private long remoteAddress;

    protected FabricTransfer(OfiChannel channel) {
        super(channel.btl.rails.contexts);
        this.channel = channel;
        this.btl = channel.btl;
        this.lane = channel.route.lane(0);
    }

    /** Called when the provider has finished with the memory. For a receive, the argument is the bytes that came. */
    protected abstract void onEnded(long received);

    /** Reports the channel as broken, unless a subclass has another way. */
    protected void onFailed(String cause) {
        channel.breakDown(cause);
    }

    /** Chooses the lane of the next transfer, before it has any buffer. */
    protected final void moveTo(Lane next) {
        lane = next;
    }

    /** The address of a buffer of {@link #STAGING_BYTES} that suits {@code memory}, until {@link #releaseBuffers}. */
    protected final long staging(Memory memory) {
        if (staging == null) {
            staging = lane.takeStaging(memory.location(), STAGING_BYTES);
            descriptor = lane.rail.registrationOf(staging).descriptor();
        }
        return staging.address();
    }

    /** Keeps the caller's memory registered for as long as the provider may use it, which can outlast an operation. */
    protected final void use(Registration memory) {
        registration = memory.retain();
        descriptor = memory.descriptor();
    }

    /** Posts a receive under a fresh {@link #tag}, or returns false if it has to be tried again later. */
    protected final boolean tryReceive(long buffer, long bytes) {
        prepare(Kind.RECEIVE, buffer, bytes, btl.nextTag() << Route.LANE_BITS | lane.index);
        long result = post();
        if (result == 0) {
            channel.onTransferStarted(this);
            return true;
        }
        releaseBuffers();
        if (result != Endpoint.AGAIN) {
            onFailed(lane.describe(result));
        }
        return false;
    }

    /** Its lowest {@link Route#LANE_BITS} are the lane on which the receive is posted. */
    protected final long tag() {
        return tagOrKey;
    }

    /** Sends to a receive that the peer has posted under {@code peersTag}. */
    protected final void send(long buffer, long bytes, long peersTag) {
        prepare(Kind.SEND, buffer, bytes, peersTag);
        channel.submit(this);
    }

    /** Has the NIC fetch bytes that the peer has registered under {@code key}. */
    protected final void read(long buffer, long bytes, long remote, long key) {
        prepare(Kind.READ, buffer, bytes, key);
        remoteAddress = remote;
        channel.submit(this);
    }

    public final void releaseBuffers() {
        if (staging != null) {
            staging.release();
            staging = null;
        }
        if (registration != null) {
            registration.release();
            registration = null;
        }
    }

    /** Whether the provider has the program's own memory, and not a staging buffer. */
    protected final boolean usesProgramsMemory() {
        return registration != null;
    }

    /** Called when the provider will never report this transfer. Its staging buffer, if any, is not used again. */
    final void onDropped() {
        staging = null;
        releaseBuffers();
    }

    final Kind kind() {
        return kind;
    }

    final Lane lane() {
        return lane;
    }

    @Override
    final long post() {
        if (!isReady()) {
            return Endpoint.AGAIN;
        }
        Endpoint endpoint = lane.rail.endpoint;
        if (kind == Kind.RECEIVE) {
            return endpoint.receiveTagged(address, length, descriptor, tagOrKey, context);
        }
        channel.timeFirstAnswer(lane);
        long result = kind == Kind.SEND
                ? endpoint.sendTagged(address, length, descriptor, lane.address(), tagOrKey, context)
                : endpoint.rma().read(address, length, descriptor, lane.address(), remoteAddress, tagOrKey, context);
        // A provider with connections takes nothing until it has connected, and a long send may then be slow.
        lane.hasAnswered |= result == 0 && !endpoint.reachesAnyNic();
        return result;
    }

    @Override
    final void completed(long received) {
        lane.hasAnswered = true;
        if (kind == Kind.SEND) {
            lane.rail.bytesSent += length;
        } else {
            lane.rail.bytesReceived += kind == Kind.READ ? length : received;
        }
        if (channel.onTransferEnded(this, /* failed */ false)) {
            onEnded(received);
        } else {
            releaseBuffers();
        }
    }

    @Override
    final void failed(int error) {
        // A read of a send that was withdrawn is refused, and leaves the channel intact.
        lane.hasAnswered = true;
        boolean matters = channel.onTransferEnded(this, /* failed */ true);
        releaseBuffers();
        if (matters) {
            onFailed(lane.describe(error));
        }
    }

    private boolean isReady() {
        try {
            return registration == null || registration.isReady();
        } catch (AcceleratorException e) {
            // The transfer has been agreed with the peer, so it cannot be dropped by itself.
            channel.breakDown("this rank's device failed before a transfer: " + e.getMessage());
            return false;
        }
    }

    private void prepare(Kind next, long buffer, long bytes, long messageTagOrKey) {
        kind = next;
        address = buffer;
        length = bytes;
        tagOrKey = messageTagOrKey;
    }
}
