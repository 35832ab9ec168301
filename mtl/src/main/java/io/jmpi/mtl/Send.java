package io.jmpi.mtl;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.memory.StagingBuffer;
import org.jspecify.annotations.Nullable;

/** A message on its way out. */
public final class Send extends Operation {
    /** How far the envelope has come. Once it is matched, a {@link RndvTransfer} has the state of the payload. */
    enum Stage {
        /** The envelope has yet to be written. */
        QUEUED,
        /** The receiver has not answered the RTS. */
        RTS_SENT,
        /** The receiver has been asked to drop the RTS. */
        CANCELLING,
        /** The receiver has dropped the RTS. The send stays pending, since it may yet be cancelled. */
        REFUSED,
        MATCHED
    }

    /** What a send owes its receiver if its RTS held only the envelope. See {@link HeldPayloads}. */
    enum Offer {
        NONE,
        UNWANTED,
        WANTED
    }

    Stage stage = Stage.QUEUED;
    Offer offer = Offer.NONE;

    /** Whether it may end only once a receive has matched it. */
    boolean synchronous;

    /** Why its stage is {@link Stage#REFUSED}. */
    volatile @Nullable Failure refusal;

    /** A copy of an eager payload that lies on a device. */
    @Nullable
    StagingBuffer staging;

    /** What the send fails with if it is withdrawn, when it is not its caller that has cancelled it. */
    private @Nullable Failure withdrawal;

    /** The end of the copies that the program had begun on the buffer's device, once someone has asked. */
    private @Nullable DeviceEvent programsCopies;

    Send() {}

    /**
     * Whether a NIC may read the buffer. It does not wait for a device's default stream by itself. A failure of the
     * device counts as an end, since whatever uses the buffer next reports it.
     */
    public boolean hasProgramsCopiesEnded() {
        try {
            if (programsCopies == null && isOnDevice()) {
                programsCopies = memory().location().requireDevice().programsCopies();
            }
            return programsCopies == null || programsCopies.isDone();
        } catch (AcceleratorException failed) {
            return true;
        }
    }

    /** Why no receive will ever match it, or null. Such a send no longer uses its buffer. Needs no lock. */
    public @Nullable Failure refusal() {
        return refusal;
    }

    /** A send that has failed before anything was sent, because its buffer is gone. */
    static Send withoutBuffer(int peer, long context, int tag) {
        Send send = new Send();
        send.begin(peer, context, tag, NO_MEMORY, 0, 0, false);
        send.complete(CompletionStatus.BUFFER_FREED);
        return send;
    }

    void queue(long header, boolean waitsForMatch) {
        headerData = header;
        synchronous = waitsForMatch;
        withdrawal = null;
        if (stage == Stage.REFUSED) {
            refusal = null;
        }
        stage = Stage.QUEUED;
    }

    void expect(Stage expected) {
        if (stage != expected) {
            throw new ProtocolException("it answered send " + id + " as if that were " + expected + ", not " + stage);
        }
    }

    boolean isFullySent() {
        return stage == Stage.MATCHED && transfer != null && transfer.remaining() == 0;
    }

    void cancelAs(CompletionStatus status, String cause) {
        withdrawal = new Failure(status, peer, cause);
    }

    /** Whether it is being cancelled for another cause than its caller's wish. */
    boolean isWithdrawn() {
        return withdrawal != null;
    }

    /** Ends a send that is being cancelled, without the peer's answer. A receive that matches it after all fails. */
    void detach() {
        if (stage == Stage.CANCELLING) {
            withdraw();
            fault(CompletionStatus.CANCELLED);
        }
    }

    void withdraw() {
        if (withdrawal == null) {
            complete(CompletionStatus.CANCELLED);
        } else {
            fail(withdrawal.status(), peer, withdrawal.cause());
        }
    }

    /** The receiver of a send that was detached learns of that from the offer. */
    @Override
    boolean needsGate() {
        return offer == Offer.WANTED && id != NO_ID;
    }

    @Override
    void releaseMemory() {
        programsCopies = null;
        if (staging != null) {
            staging.release();
            staging = null;
        }
        super.releaseMemory();
    }
}
