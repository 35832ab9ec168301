package io.jmpi.ofi;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The shm endpoints that one job has in this process.
 *
 * <p>The provider answers a sibling through the sibling's own mapping of its region, which goes away when the sibling
 * closes. The next poll would fault, so none is really closed until all are.
 */
final class ShmSiblings {
    /** The provider has 256 slots for peers and overwrites one when it runs out. A sibling takes two. */
    private static final int MAX_MEMBERS = 128;

    private static final Map<Long, ShmSiblings> BY_JOB = new HashMap<>();

    private final long jobId;
    private final List<Runnable> deferredCloses = new ArrayList<>();
    private int members;

    private ShmSiblings(long jobId) {
        this.jobId = jobId;
    }

    static ShmSiblings join(long jobId) {
        synchronized (BY_JOB) {
            ShmSiblings siblings = BY_JOB.computeIfAbsent(jobId, ShmSiblings::new);
            if (siblings.members == MAX_MEMBERS) {
                throw new OfiException("The shm provider serves at most " + MAX_MEMBERS
                        + " ranks of a job in one process. Use the sm transport");
            }
            siblings.members++;
            return siblings;
        }
    }

    /** Runs {@code close} once every member has left. */
    void leave(Runnable close) {
        synchronized (BY_JOB) {
            deferredCloses.add(close);
            if (deferredCloses.size() < members) {
                return;
            }
            BY_JOB.remove(jobId);
        }
        deferredCloses.forEach(Runnable::run);
    }
}
