package io.jmpi.runtime.window;

import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Iterator;
import java.util.function.BiConsumer;

/** The lock on one rank's part of a window. It is granted in the order asked for, so no kind of request starves. */
final class LockQueue {
    private final BitSet holders = new BitSet();
    private final ArrayDeque<Claim> waiting = new ArrayDeque<>();
    private boolean heldExclusively;

    /** Exactly one of the two answers is run. */
    private record Claim(int rank, boolean exclusive, Runnable granted, Runnable refused) {}

    void claim(int rank, boolean exclusive, Runnable granted, Runnable refused) {
        waiting.add(new Claim(rank, exclusive, granted, refused));
        grant();
    }

    /** Takes the lock from a rank, or that rank out of the queue. */
    void release(int rank) {
        holders.clear(rank);
        for (Iterator<Claim> claims = waiting.iterator(); claims.hasNext(); ) {
            Claim claim = claims.next();
            if (claim.rank == rank) {
                claims.remove();
                claim.refused.run();
            }
        }
        grant();
    }

    /** Shows {@code action} each pair of a rank that waits and a rank that holds the lock. */
    void forEachWait(BiConsumer<Integer, Integer> action) {
        waiting.forEach(claim -> holders.stream().forEach(holder -> action.accept(claim.rank, holder)));
    }

    /** Refuses the claims that wait, since the window is ending. */
    void dismiss() {
        waiting.forEach(claim -> claim.refused.run());
        waiting.clear();
    }

    private void grant() {
        for (Claim next = waiting.peek(); next != null; next = waiting.peek()) {
            if (!holders.isEmpty() && (heldExclusively || next.exclusive)) {
                return;
            }
            waiting.remove();
            holders.set(next.rank);
            heldExclusively = next.exclusive;
            next.granted.run();
        }
    }
}
