package io.jmpi.runtime.coll;

import io.jmpi.PeerFailedException;
import io.jmpi.RevokedException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.mtl.ServiceRequest;
import io.jmpi.runtime.comm.Waiter;
import org.jspecify.annotations.Nullable;

/** The request of a nonblocking collective. It holds on to none of the collective's buffers. */
public final class CollRequest extends ServiceRequest implements Waiter.Collective {
    private final long number;
    private final long signature;
    private final MismatchDetector detector;
    private @Nullable RuntimeException failure;

    CollRequest(CollRun run) {
        super(run.comm.rank.rank(), run.call.isConfined());
        this.number = run.number();
        this.signature = run.call.signature;
        this.detector = run.comm.detector;
    }

    @Override
    public long number() {
        return number;
    }

    public String describe() {
        return CallSignature.describe(signature);
    }

    /** What to throw for a collective that is done, or null if it succeeded. The caller must throw it. */
    public @Nullable RuntimeException failure() {
        if (failure != null) {
            detector.noteReportedError();
        }
        return failure;
    }

    /** Needs the engine's lock, and allocates nothing. */
    void end(@Nullable RuntimeException cause) {
        failure = cause;
        CompletionStatus status = cause == null ? CompletionStatus.DONE : CompletionStatus.TRANSFER_FAILED;
        if (cause instanceof PeerFailedException) {
            status = CompletionStatus.PEER_FAILED;
        } else if (cause instanceof RevokedException) {
            status = CompletionStatus.REVOKED;
        }
        finish(status, "");
    }
}
