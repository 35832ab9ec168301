package io.jmpi.runtime.window;

import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Iterator;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** The lock on one rank's part of a window. It is granted in the order asked for, so no kind of request starves. */
final class LockQueue {
    private final BitSet holders = new BitSet();
    private final ArrayDeque<Claim> waiting = new ArrayDeque<>();
    private boolean heldExclusively;

    /** {@code answer} is told once whether the claim is granted. */
    private record Claim(int rank, boolean exclusive, Consumer<Boolean> answer) {}

    void claim(int rank, boolean exclusive, Consumer<Boolean> answer) {
        waiting.add(new Claim(rank, exclusive, answer));
        grant();
    }

    /** Takes the lock from a rank, or that rank out of the queue. */
    void release(int rank) {
        holders.clear(rank);
        for (Iterator<Claim> claims = waiting.iterator(); claims.hasNext(); ) {
            Claim claim = claims.next();
            if (claim.rank == rank) {
                claims.remove();
                claim.answer.accept(false);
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
        waiting.forEach(claim -> claim.answer.accept(false));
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
            next.answer.accept(true);
        }
    }
}
