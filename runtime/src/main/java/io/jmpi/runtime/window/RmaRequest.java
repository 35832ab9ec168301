package io.jmpi.runtime.window;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.runtime.datatype.BufferRef;
import org.jspecify.annotations.Nullable;

/** An access that may outlast its call. It retains its local memory, and counts as pending at its target. */
final class RmaRequest implements Completion {
    /** Its place among the accesses to its target. */
    final long number;

    private final WindowCore window;
    private final Target target;
    private final RemoteRegion region;
    private final RmaOp op;
    private final @Nullable RmaOp staged;
    private final @Nullable WindowRequest request;

    /**
     * A failure goes to the request if there is one, and otherwise to the next flush.
     *
     * @param op with the buffers that the access uses until it ends
     * @param staged the same with copies in place of some buffers, or null if it needs none
     */
    RmaRequest(
            WindowCore window,
            Target target,
            RemoteRegion region,
            RmaOp op,
            @Nullable RmaOp staged,
            @Nullable WindowRequest request) {
        this.number = target.nextNumber();
        this.window = window;
        this.target = target;
        this.region = region;
        this.op = op;
        this.staged = staged;
        this.request = request;
    }

    /** Starts the access on a transport, or with null as an active message. */
    void start(@Nullable RemoteMemory transport, long address) {
        op.retain();
        window.stagedBytes += staged == null ? 0 : op.length();
        region.count(1);
        target.begin(this, op.isUpdate(), transport == null);
        RmaOp sent = staged == null ? op : staged;
        if (transport == null) {
            window.service.amOrigin.access(target, address, sent, this);
        } else {
            sent.start(transport, address - region.info.address(), this);
        }
    }

    /** A result that has arrived in a copy is moved to its buffer without the lock, since a driver may take part. */
    @Override
    public void completed() {
        BufferRef result = op.result();
        BufferRef copy = staged == null ? null : staged.result();
        if (result == null || copy == null || copy.equals(result)) {
            end(null);
            return;
        }
        // A stopping engine skips the work, which would replace this failure.
        @Nullable Failure[] failure = {new Failure(CompletionStatus.STOPPED, target.rank, "this rank has stopped")};
        window.engine.runUnlocked(() -> failure[0] = copyOut(copy, result), () -> end(failure[0]));
    }

    @Override
    public void failed(CompletionStatus status, String cause) {
        end(new Failure(status, target.rank, cause));
    }

    private @Nullable Failure copyOut(BufferRef copy, BufferRef result) {
        try {
            copy.copyTo(result, op.length());
            return null;
        } catch (IllegalStateException | AcceleratorException e) {
            return new Failure(CompletionStatus.BUFFER_FREED, target.rank, String.valueOf(e.getMessage()));
        }
    }

    private void end(@Nullable Failure failure) {
        op.release();
        window.stagedBytes -= staged == null ? 0 : op.length();
        target.end(this, op.isUpdate());
        region.count(-1);
        window.report(target, request, failure);
    }
}
