package io.jmpi.btl.memory;

import io.jmpi.accelerator.DeviceEvent;
import org.jspecify.annotations.Nullable;

/**
 * A copy that {@link Copier#start} has begun. Unless one driver can make it, it passes through a staging buffer in
 * chunks, and each poll starts whichever step is due.
 */
final class DeviceCopy implements DeviceEvent {
    private enum State {
        NEW,
        /** A chunk is on its way into the staging buffer. */
        READING,
        /** A chunk is on its way to the destination. */
        WRITING,
        ENDED
    }

    private final Memory from;
    private final long fromOffset;
    private final Memory to;
    private final long toOffset;
    private final long length;
    private final StagingPool pool;

    private State state = State.NEW;
    private DeviceEvent step = DONE;
    private @Nullable StagingBuffer buffer;
    private @Nullable RuntimeException failure;

    /** The bytes for which a write has been started. */
    private long written;

    DeviceCopy(Memory from, long fromOffset, Memory to, long toOffset, long length, StagingPool pool) {
        this.from = from;
        this.fromOffset = fromOffset;
        this.to = to;
        this.toOffset = toOffset;
        this.length = length;
        this.pool = pool;
        Copier.retainBoth(from, to);
    }

    @Override
    public boolean isDone() {
        try {
            while (state != State.ENDED && step.isDone()) {
                startNextStep();
            }
        } catch (RuntimeException e) {
            failure = e;
            end();
        }
        if (failure != null) {
            throw failure;
        }
        return state == State.ENDED;
    }

    private void startNextStep() {
        long chunk = Math.min(length - written, StagingPool.MAX_BYTES);
        if (chunk == 0) {
            end();
        } else if (state == State.READING) {
            step = to.startCopyFrom(staging(chunk), toOffset + written, chunk);
            written += chunk;
            state = State.WRITING;
        } else if (Copier.shareDriver(from, to)) {
            step = Copier.startOnDevices(from, fromOffset, to, toOffset, length);
            written = length;
            state = State.WRITING;
        } else {
            step = from.startCopyTo(fromOffset + written, staging(chunk), chunk);
            state = State.READING;
        }
    }

    /** The first chunk is the longest, so its buffer serves all. Between two vendors, only the first has pinned it. */
    private long staging(long chunk) {
        if (buffer == null) {
            buffer = pool.take((from.isOnDevice() ? from : to).location(), chunk);
        }
        return buffer.address();
    }

    private void end() {
        state = State.ENDED;
        if (buffer != null) {
            buffer.release();
        }
        to.release();
        from.release();
    }
}
