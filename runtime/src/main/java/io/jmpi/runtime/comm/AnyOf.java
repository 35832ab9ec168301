package io.jmpi.runtime.comm;

import io.jmpi.mtl.progress.Awaitable;
import java.util.List;

/**
 * Marks a wait that any one of several peers can end, so that a hang report can name them.
 *
 * @param peers their ranks in the world. A negative one stands for a request that has no one peer
 */
public record AnyOf(Awaitable awaited, List<Integer> peers) implements Awaitable {
    @Override
    public boolean isDone() {
        return awaited.isDone();
    }
}
