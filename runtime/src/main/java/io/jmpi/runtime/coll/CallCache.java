package io.jmpi.runtime.coll;

import io.jmpi.runtime.coll.plan.Collective;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * The last call of each collective, so that a loop which passes the same buffers is neither checked nor planned again,
 * and allocates nothing. The calls are held weakly, or they would keep the buffers' memory. Threads may race on it.
 *
 * @param <B> the API's type of buffer
 * @param <O> the API's type of operator
 */
@SuppressWarnings({"EnumOrdinal", "ReferenceEquality"})
public final class CallCache<B, O> {
    @SuppressWarnings("unchecked")
    private final @Nullable WeakReference<LastCall<B, O>>[] entries =
            (WeakReference<LastCall<B, O>>[]) new WeakReference<?>[Collective.values().length];

    private record LastCall<B, O>(
            @Nullable B in, @Nullable B out, @Nullable O op, int root, CollCall call) {}

    public @Nullable CollCall find(Collective collective, @Nullable B in, @Nullable B out, @Nullable O op, int root) {
        WeakReference<LastCall<B, O>> entry = entries[collective.ordinal()];
        LastCall<B, O> last = entry == null ? null : entry.get();
        return last != null && last.in == in && last.out == out && last.op == op && last.root == root
                ? last.call
                : null;
    }

    public void add(Collective collective, @Nullable B in, @Nullable B out, @Nullable O op, int root, CollCall call) {
        entries[collective.ordinal()] = new WeakReference<>(new LastCall<>(in, out, op, root, call));
    }
}
