package io.jmpi.mtl;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Work that no arriving frame will trigger: what waits for room in a channel, or for a particular thread. */
public final class PendingWork {
    private final ArrayDeque<Peer> stalled = new ArrayDeque<>();
    private final Map<Thread, List<Runnable>> byOwner = new HashMap<>();

    /** Has {@link Peer#resume} called on the next poll. */
    void retry(Peer peer) {
        if (!peer.onAgenda) {
            peer.onAgenda = true;
            stalled.add(peer);
        }
    }

    /** Runs {@code step} when the owner of the operation's confined buffer next polls, unless it is done by then. */
    public void leaveToOwner(Operation operation, Runnable step) {
        if (!byOwner.containsKey(operation.owner())) {
            byOwner.keySet().removeIf(owner -> !owner.isAlive());
        }
        byOwner.computeIfAbsent(Objects.requireNonNull(operation.owner()), _ -> new ArrayList<>())
                .add(() -> {
                    if (!operation.isDone()) {
                        step.run();
                    }
                });
    }

    public void clear() {
        stalled.clear();
        byOwner.clear();
    }

    public boolean hasStalledPeers() {
        return !stalled.isEmpty();
    }

    public int run() {
        return (byOwner.isEmpty() ? 0 : runOwnSteps()) + (stalled.isEmpty() ? 0 : resumePeers());
    }

    private int runOwnSteps() {
        List<Runnable> steps = byOwner.remove(Thread.currentThread());
        if (steps == null) {
            return 0;
        }
        steps.forEach(Runnable::run);
        return steps.size();
    }

    private int resumePeers() {
        int work = 0;
        for (int remaining = stalled.size(); remaining > 0; remaining--) {
            Peer peer = stalled.remove();
            peer.onAgenda = false;
            work += peer.resume();
        }
        return work;
    }
}
