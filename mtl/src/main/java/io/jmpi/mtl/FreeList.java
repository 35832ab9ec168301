package io.jmpi.mtl;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The operations that blocking calls reuse, so that they allocate nothing. */
final class FreeList<T extends Operation> {
    private static final int LIMIT = 16;

    private final List<T> kept = new ArrayList<>();
    private final Supplier<T> factory;

    FreeList(Supplier<T> factory) {
        this.factory = factory;
    }

    T take() {
        for (int i = 0; i < kept.size(); i++) {
            T spare = kept.get(i);
            if (spare.isRecycled()) {
                return spare;
            }
        }
        // An operation that ended badly is never recycled, so the list starts afresh rather than fill with those.
        if (kept.size() == LIMIT) {
            kept.clear();
        }
        T fresh = factory.get();
        kept.add(fresh);
        return fresh;
    }
}
