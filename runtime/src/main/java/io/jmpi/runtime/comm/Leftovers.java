package io.jmpi.runtime.comm;

import io.jmpi.mtl.DiscardListener;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the requests that the program has not awaited and the messages that it will never receive, for a warning when
 * the rank closes. Thread-safe.
 */
public final class Leftovers implements DiscardListener {
    private final long firstThread = Thread.currentThread().threadId();
    private final Set<Long> internalContexts = ConcurrentHashMap.newKeySet();

    /** The first thread has a count of its own, which saves most programs two atomic updates for each request. */
    private long firstThreadsRequests;

    private final AtomicLong otherThreadsRequests = new AtomicLong();

    /** Guarded by the engine's lock. */
    private long messages;

    private int firstSource;
    private int firstTag;

    /** {@code change} is 1 when a request starts, and -1 when the program learns that it has ended. */
    public void countRequest(int change) {
        if (Thread.currentThread().threadId() == firstThread) {
            firstThreadsRequests += change;
        } else {
            otherThreadsRequests.addAndGet(change);
        }
    }

    /** Leaves out the messages of a communicator that the program does not know of. */
    public void ignore(CommContext comm) {
        internalContexts.add(comm.ownContext());
    }

    @Override
    public void onDiscarded(long context, int source, int tag) {
        if (context >= 0
                && !CommContext.isCollective(context)
                && !internalContexts.contains(context)
                && messages++ == 0) {
            firstSource = source;
            firstTag = tag;
        }
    }

    /** Logs the warning if there is anything to say. The engine must have stopped. */
    public void report(int rank, boolean sendsDelivered) {
        List<String> findings = new ArrayList<>();
        long requests = firstThreadsRequests + otherThreadsRequests.get();
        if (requests > 0) {
            findings.add(requests + (requests == 1 ? " request that was" : " requests that were") + " never awaited");
        }
        if (messages > 0) {
            findings.add((messages == 1
                            ? "1 message that was never received, "
                            : messages + " messages that were never received, the first ")
                    + "from rank " + firstSource + " with tag " + firstTag);
        }
        if (!sendsDelivered) {
            findings.add("sends that were not delivered, because their receivers never came for them");
        }
        if (!findings.isEmpty()) {
            System.getLogger("io.jmpi")
                    .log(
                            System.Logger.Level.WARNING,
                            "Rank " + rank + " closed with " + String.join(", and with ", findings)
                                    + ". Before closing, await or cancel every request, receive every message, and"
                                    + " call each collective on all ranks.");
        }
    }
}
