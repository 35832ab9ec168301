package io.jmpi;

import io.jmpi.runtime.coll.plan.Collective;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * The last call of each collective, so that a loop which passes the same buffers is neither checked nor planned again,
 * and allocates nothing. They are held weakly, or they would keep the buffers' memory. Threads may race on it.
 */
@SuppressWarnings({"EnumOrdinal", "ReferenceEquality"})
final class CallCache {
    private final @Nullable Entry[] entries = new Entry[Collective.values().length];

    private record Arguments(
            @Nullable MpiBuffer in,
            @Nullable MpiBuffer out,
            @Nullable Op op,
            int root,
            CheckedCall invocation) {}

    private static final class Entry extends WeakReference<Arguments> {
        Entry(Arguments arguments) {
            super(arguments);
        }
    }

    @Nullable
    CheckedCall find(
            Collective collective, @Nullable MpiBuffer in, @Nullable MpiBuffer out, @Nullable Op op, int root) {
        Entry entry = entries[collective.ordinal()];
        Arguments last = entry == null ? null : entry.get();
        return last != null && last.in == in && last.out == out && last.op == op && last.root == root
                ? last.invocation
                : null;
    }

    void add(
            Collective collective,
            @Nullable MpiBuffer in,
            @Nullable MpiBuffer out,
            @Nullable Op op,
            int root,
            CheckedCall invocation) {
        entries[collective.ordinal()] = new Entry(new Arguments(in, out, op, root, invocation));
    }
}
