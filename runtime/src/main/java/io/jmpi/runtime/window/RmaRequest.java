package io.jmpi.runtime.window;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteMemory;
import org.jspecify.annotations.Nullable;

/** An access that may outlast its call. It holds on to its local memory, and keeps its target's counts. */
final class RmaRequest implements Completion {
    private final WindowCore window;
    private final Target target;
    private final RemoteRegion region;
    private final RmaOp order;
    private final long copied;
    private final @Nullable WindowRequest request;
    private long number;

    /**
     * A failure goes to the request if there is one, and otherwise to the next flush.
     *
     * @param copied the length of its source, if that is a copy
     */
    RmaRequest(
            WindowCore window,
            Target target,
            RemoteRegion region,
            RmaOp order,
            long copied,
            @Nullable WindowRequest request) {
        this.window = window;
        this.copied = copied;
        this.target = target;
        this.region = region;
        this.order = order;
        this.request = request;
    }

    long number() {
        return number;
    }

    /** Starts on a transport, or with null at the target's agent. */
    void start(@Nullable RemoteMemory way, AmOrigin errands, long address) {
        order.retain();
        window.copiedBytes += copied;
        region.count(1);
        number = target.begin(this, order.isUpdate(), way == null);
        if (way == null) {
            errands.access(target.rank, target.window, address, order, this);
        } else {
            order.start(way, address - region.card.address(), this);
        }
    }

    @Override
    public void completed() {
        end();
        if (request != null) {
            request.end();
        }
    }

    @Override
    public void failed(CompletionStatus failure, String cause) {
        end();
        Failure absence = window.engine.failureOf(target.rank);
        if (request == null) {
            target.failed(failure, cause);
        } else if (absence == null) {
            request.end(CompletionStatus.ACCESS_FAILED, cause);
        } else {
            request.end(
                    absence.status() == CompletionStatus.STOPPED
                            ? CompletionStatus.STOPPED
                            : CompletionStatus.PEER_FAILED,
                    absence.cause());
        }
    }

    private void end() {
        order.release();
        window.copiedBytes -= copied;
        target.end(this, order.isUpdate());
        region.count(-1);
    }
}
