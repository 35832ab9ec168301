package io.jmpi.mtl;

import java.util.ArrayDeque;

/** Hands out sends and receives, and reuses those that their callers have finished with. Needs the engine's lock. */
final class OperationPool {
    private static final int MAX_RETURNED_RECEIVES = 1024;

    private final FreeList<Send> blockingSends = new FreeList<>(Send::new);
    private final FreeList<Receive> blockingReceives = new FreeList<>(Receive::new);
    private final ArrayDeque<Receive> returnedReceives = new ArrayDeque<>();

    Send takeSend(boolean blocking) {
        return blocking ? blockingSends.take() : new Send();
    }

    Receive takeReceive(boolean blocking) {
        return blocking ? blockingReceives.take() : returnedReceives.isEmpty() ? new Receive() : returnedReceives.pop();
    }

    /** As {@link Engine#reuse}. */
    void reuse(Receive receive) {
        if (returnedReceives.size() < MAX_RETURNED_RECEIVES && !receive.hasArrived) {
            // Storing a reference costs a fence under G1.
            if (receive.method != TransferMethod.EAGER) {
                receive.method = TransferMethod.EAGER;
            }
            returnedReceives.push(receive);
        }
    }
}
