package io.jmpi;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Receive;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.window.WindowRequest;
import org.jspecify.annotations.Nullable;

/** Turns what the engine reports of one communicator's messages into statuses and exceptions. */
final class StatusFactory {
    private final Waiter waiter;
    private final RankMap members;

    /** Handed out again while messages look alike, since fresh heap is cold. Immutable, so threads may race on it. */
    private Status lastStatus = Status.EMPTY;

    StatusFactory(Waiter waiter, RankMap members) {
        this.waiter = waiter;
        this.members = members;
    }

    /** The result of a receive that is done. */
    Status statusOf(Receive receive, MpiBuffer buffer) {
        Datatype type = buffer.datatype();
        if (receive.outcome() != CompletionStatus.DONE || receive.headerData() != type.id) {
            if (receive.outcome() == CompletionStatus.CANCELLED) {
                return Status.CANCELLED;
            }
            checkFailure(receive);
            checkFit(receive, buffer);
        }
        return status(members.rankOf(receive.peer()), receive.tag(), receive.messageLength(), type);
    }

    /** The result of a send or an access that is done, or that needed no operation. */
    Status statusOf(@Nullable Operation send, MpiBuffer buffer, int tag) {
        if (send != null && send.outcome() == CompletionStatus.CANCELLED) {
            return Status.CANCELLED;
        }
        if (send != null) {
            checkFailure(send);
        }
        return status(
                send instanceof WindowRequest ? members.rankOf(send.peer()) : members.rank(),
                tag,
                buffer.byteSize(),
                buffer.datatype());
    }

    Status status(int source, int tag, long byteSize, Datatype datatype) {
        Status status = lastStatus;
        if (!status.describes(source, tag, byteSize, datatype)) {
            status = new Status(source, tag, byteSize, datatype, false);
            lastStatus = status;
        }
        return status;
    }

    void checkFailure(Operation operation) {
        MpiException failure = operation.outcome() == CompletionStatus.DONE
                ? null
                : waiter.failureOf(operation, PointToPoint.describe(operation));
        if (failure != null) {
            throw failure;
        }
    }

    private void checkFit(Receive receive, MpiBuffer buffer) {
        Datatype sent = Datatype.withId(receive.headerData());
        Datatype wanted = buffer.datatype();
        long bytes = receive.messageLength();
        boolean raw = sent.primitive.matches(wanted.primitive);
        boolean truncated = receive.outcome() == CompletionStatus.TRUNCATED;
        if (!truncated && (bytes == 0 || (raw && bytes % wanted.primitive.bytes == 0))) {
            return;
        }
        String got = waiter.subject(PointToPoint.describe(receive)) + " got " + bytes / sent.byteSize() + " " + sent
                + " (" + bytes + " bytes), but its buffer ";
        throw truncated
                ? new TruncatedException(got + "has room for " + buffer.count() + " " + wanted + " ("
                        + buffer.byteSize() + " bytes); receive into a larger buffer, or probe for the size first")
                : new MpiException(got + "holds " + wanted + "; use the sender's type, or BYTE");
    }
}
