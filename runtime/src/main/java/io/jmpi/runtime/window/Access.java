package io.jmpi.runtime.window;

import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.mtl.Absence;
import io.jmpi.mtl.OneSided;
import io.jmpi.mtl.Outcome;
import org.jspecify.annotations.Nullable;

/** An access that may outlast its call. It holds on to its local memory, and keeps its target's counts. */
final class Access implements Completion {
    private final WindowCore window;
    private final Target target;
    private final RemoteRegion region;
    private final Order order;
    private final long copied;
    private final @Nullable OneSided request;
    private long number;

    /**
     * A failure goes to the request if there is one, and otherwise to the next flush.
     *
     * @param copied the length of its source, if that is a copy
     */
    Access(
            WindowCore window,
            Target target,
            RemoteRegion region,
            Order order,
            long copied,
            @Nullable OneSided request) {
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
    void start(@Nullable RemoteMemory way, Errands errands, long address) {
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
    public void failed(Failure failure, String cause) {
        end();
        Absence absence = window.engine.absenceOf(target.rank);
        if (request == null) {
            target.failed(failure, cause);
        } else if (absence == null) {
            request.end(Outcome.ACCESS_FAILED, cause);
        } else {
            request.end(
                    absence.kind() == Absence.Kind.STOPPED ? Outcome.STOPPED : Outcome.PEER_FAILED, absence.cause());
        }
    }

    private void end() {
        order.release();
        window.copiedBytes -= copied;
        target.end(this, order.isUpdate());
        region.count(-1);
    }
}
