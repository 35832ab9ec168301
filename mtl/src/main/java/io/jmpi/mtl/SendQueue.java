package io.jmpi.mtl;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.btl.Channel;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.Memory;
import io.jmpi.mtl.progress.ProgressThread;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes envelopes and control frames to one peer, and queues those that find the channel full. */
public final class SendQueue {
    private final Peer peer;
    private final Channel channel;
    private final Credits credits;
    private final int eagerLimit;
    private final ArrayDeque<Deferred> frames = new ArrayDeque<>(0);
    private final ArrayDeque<Send> envelopes = new ArrayDeque<>(0);
    private boolean backlogged;

    /** A frame other than an envelope that waits for room. These go first, since peers may be waiting for them. */
    private sealed interface Deferred {
        int length();

        void writeTo(long frame);
    }

    private record Control(int type, int handle, int reply, long x, long y, long z) implements Deferred {
        @Override
        public int length() {
            return FrameLayout.CONTROL_LENGTH;
        }

        @Override
        public void writeTo(long frame) {
            FrameLayout.putControl(frame, type, handle, reply, x, y, z);
        }
    }

    private record Signal(int type, long context, MemorySegment bytes) implements Deferred {
        @Override
        public int length() {
            return FrameLayout.SIGNAL_HEADER + (int) bytes.byteSize();
        }

        @Override
        public void writeTo(long frame) {
            FrameLayout.putSignal(frame, type, context);
            NativeMemory.copy(bytes, 0, frame + FrameLayout.SIGNAL_HEADER, bytes.byteSize());
        }
    }

    SendQueue(Peer peer, Channel channel, Credits credits, int eagerLimit) {
        this.peer = peer;
        this.channel = channel;
        this.credits = credits;
        this.eagerLimit = Math.min(eagerLimit, channel.maxFrameLength() - FrameLayout.EAGER_HEADER);
    }

    boolean isEagerSize(long length) {
        return length <= eagerLimit;
    }

    boolean isBacklogged() {
        return backlogged;
    }

    /**
     * Sends a whole message at once if nothing stands in its way. This is the path of most small messages.
     *
     * @throws IllegalStateException if the memory is gone, in which case nothing was sent
     */
    boolean trySendEagerly(long context, int tag, long note, Memory memory, long offset, long length) {
        if (backlogged || length > eagerLimit || !credits.covers(length)) {
            return false;
        }
        long frame = channel.claim(FrameLayout.EAGER_HEADER + (int) length);
        if (frame == Channel.NO_ROOM) {
            return false;
        }
        try {
            memory.copyTo(offset, frame + FrameLayout.EAGER_HEADER, length);
        } catch (AcceleratorException reportedByTheGeneralPath) {
            return false;
        }
        commitEager(frame, context, tag, note, length);
        return true;
    }

    void send(Send send) {
        envelopes.add(send);
        flush();
    }

    void control(int type, int handle, int reply, long x, long y, long z) {
        long frame = frames.isEmpty() ? channel.claim(FrameLayout.CONTROL_LENGTH) : Channel.NO_ROOM;
        if (frame == Channel.NO_ROOM) {
            frames.add(new Control(type, handle, reply, x, y, z));
            noteBacklog();
        } else {
            FrameLayout.putControl(frame, type, handle, reply, x, y, z);
            channel.commit(FrameLayout.CONTROL_LENGTH);
        }
    }

    void signal(long context, byte[] bytes) {
        frames.add(new Signal(FrameLayout.SIGNAL, context, MemorySegment.ofArray(bytes)));
        flush();
    }

    public void ipcAddress(byte[] address) {
        frames.add(new Signal(FrameLayout.IPC_ADDRESS, 0, MemorySegment.ofArray(address)));
        noteBacklog();
    }

    /** Writes as much of the backlog as fits, and returns how many frames that was. */
    int flush() {
        int written = 0;
        while (!frames.isEmpty() && tryWrite(frames.element())) {
            frames.remove();
            written++;
        }
        while (frames.isEmpty() && !envelopes.isEmpty() && tryAnnounce(envelopes.element())) {
            envelopes.remove();
            written++;
        }
        noteBacklog();
        return written;
    }

    /** The sends that wait for room. */
    List<Send> queued() {
        return envelopes.stream().filter(send -> !send.isDone()).toList();
    }

    @Nullable
    Send firstQueued() {
        return envelopes.stream().filter(send -> !send.isDone()).findFirst().orElse(null);
    }

    /** Empties the backlog, and returns the sends that were in it. */
    List<Send> clear() {
        List<Send> unsent = queued();
        envelopes.clear();
        frames.clear();
        backlogged = false;
        return unsent;
    }

    private void noteBacklog() {
        backlogged = !frames.isEmpty() || !envelopes.isEmpty();
        if (backlogged) {
            peer.retryLater();
        }
    }

    private boolean tryWrite(Deferred deferred) {
        long frame = channel.claim(deferred.length());
        if (frame == Channel.NO_ROOM) {
            return false;
        }
        deferred.writeTo(frame);
        channel.commit(deferred.length());
        return true;
    }

    private boolean tryAnnounce(Send send) {
        if (send.isDone()) {
            // It was cancelled while it waited here.
            return true;
        }
        if (send.synchronous
                || send.length > eagerLimit
                || !credits.covers(send.length)
                || !send.memory().isCopyable()) {
            return tryOffer(send);
        }
        if (!send.canTouchMemory()) {
            // Another caller's sends must not wait for this buffer's owner. The janitor has no sends of its own.
            return !ProgressThread.isCurrentThread() && tryOffer(send);
        }
        long frame = channel.claim(FrameLayout.EAGER_HEADER + (int) send.length);
        if (frame == Channel.NO_ROOM) {
            return false;
        }
        send.read(0, frame + FrameLayout.EAGER_HEADER, send.length);
        if (send.hasFault()) {
            // Offered instead, so that the receive that was meant for it fails too, rather than wait for ever.
            return tryOffer(send);
        }
        commitEager(frame, send.context, send.tag, send.headerData, send.length);
        send.complete(CompletionStatus.DONE);
        return true;
    }

    private void commitEager(long frame, long context, int tag, long note, long length) {
        FrameLayout.putEnvelope(frame, FrameLayout.EAGER, context, tag, note);
        channel.commit(FrameLayout.EAGER_HEADER + (int) length);
        credits.spend(length);
        peer.traffic.countEager(length);
    }

    private boolean tryOffer(Send send) {
        long frame = channel.claim(FrameLayout.OFFER_LENGTH);
        if (frame == Channel.NO_ROOM) {
            return false;
        }
        if (send.hasFault()) {
            FrameLayout.putOffer(frame, send, RndvDescriptor.NONE, FrameLayout.FAILED_SEND);
            send.complete(CompletionStatus.DONE);
        } else {
            long exposure = peer.offer(send);
            FrameLayout.putOffer(frame, send, exposure, send.handle);
        }
        channel.commit(FrameLayout.OFFER_LENGTH);
        return true;
    }
}
