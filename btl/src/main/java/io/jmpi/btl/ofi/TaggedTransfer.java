package io.jmpi.btl.ofi;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.btl.memory.StagingPool;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.mr.Registration;
import org.jspecify.annotations.Nullable;

/**
 * One tagged message to or from a peer, in the caller's memory or in a staging buffer. Reusable once it has ended. If
 * it fails, {@link #onFailed} is called in place of {@link #onReceivedOrSent}.
 */
public abstract class TaggedTransfer extends OpContext {
    public static final int STAGING_BYTES = StagingPool.MAX_BYTES;

    private final OfiChannel channel;
    private final OfiBtl btl;
    private @Nullable StagingBuffer staging;
    private @Nullable Registration registration;
    private boolean sending;
    private long address;
    private long length;
    private long descriptor;
    private long tag;

    protected TaggedTransfer(OfiChannel channel) {
        super(channel.btl.resources.contexts);
        this.channel = channel;
        this.btl = channel.btl;
    }

    /** Called when the provider has finished with the memory. For a receive, the argument is the bytes that came. */
    protected abstract void onReceivedOrSent(long received);

    /** Reports the channel as broken, unless a subclass has another way. */
    protected void onFailed(String cause) {
        channel.breakDown(cause);
    }

    /**
     * The address of a buffer of {@link #STAGING_BYTES} that suits {@code memory}, until {@link #releaseBuffers}.
     */
    protected final long staging(Memory memory) {
        if (staging == null) {
            staging = btl.resources.staging.take(memory.location(), STAGING_BYTES);
            descriptor = staging.descriptor();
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
        prepare(false, buffer, bytes, btl.nextTag());
        long result =
                isReady() ? btl.endpoint.receiveTagged(address, length, descriptor, tag, context) : Endpoint.AGAIN;
        if (result == 0) {
            channel.onTransferStarted(this);
            return true;
        }
        releaseBuffers();
        if (result != Endpoint.AGAIN) {
            onFailed(btl.endpoint.describe(result));
        }
        return false;
    }

    protected final long tag() {
        return tag;
    }

    /** Sends to a receive that the peer has posted under {@code peersTag}. */
    protected final void send(long buffer, long bytes, long peersTag) {
        prepare(true, buffer, bytes, peersTag);
        channel.onTransferStarted(this);
        channel.submit(this);
    }

    protected final void releaseBuffers() {
        if (staging != null) {
            staging.release();
            staging = null;
        }
        if (registration != null) {
            registration.release();
            registration = null;
        }
    }

    /** Called when the provider will never report this transfer. Its staging buffer, if any, is not used again. */
    final void onDropped() {
        staging = null;
        releaseBuffers();
    }

    /** Whether the provider has the program's own memory, and not a staging buffer. */
    final boolean usesProgramsMemory() {
        return registration != null;
    }

    final boolean isSending() {
        return sending;
    }

    @Override
    final long post() {
        return isReady()
                ? btl.endpoint.sendTagged(address, length, descriptor, channel.fabricAddress(), tag, context)
                : Endpoint.AGAIN;
    }

    @Override
    final void completed(long received) {
        if (channel.onTransferEnded(this, /* failed */ false)) {
            onReceivedOrSent(received);
        } else {
            releaseBuffers();
        }
    }

    @Override
    final void failed(int error) {
        boolean matters = channel.onTransferEnded(this, /* failed */ true);
        releaseBuffers();
        if (matters) {
            onFailed(btl.endpoint.describe(error));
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

    private void prepare(boolean send, long buffer, long bytes, long messageTag) {
        sending = send;
        address = buffer;
        length = bytes;
        tag = messageTag;
    }
}
