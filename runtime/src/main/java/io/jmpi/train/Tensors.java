package io.jmpi.train;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import java.util.List;

/** Finds ranks whose models differ, which would otherwise mix up tensors of equal total size. */
final class Tensors {
    private static final long DIGEST_FACTOR = 0x9E37_79B9_7F4A_7C15L;

    private Tensors() {}

    /** Collective. Throws on all ranks unless they have the same types and counts, and the same {@code options}. */
    static void checkAlike(Communicator communicator, List<MpiBuffer> tensors, String options) {
        long digest = options.hashCode();
        long elements = 0;
        for (MpiBuffer tensor : tensors) {
            digest = digest * DIGEST_FACTOR + tensor.datatype().toString().hashCode();
            digest = digest * DIGEST_FACTOR + tensor.count();
            elements += tensor.count();
        }
        long[] own = {digest, tensors.size(), elements};
        long[] all = new long[own.length * communicator.size()];
        communicator.allGather(MpiBuffer.of(own), MpiBuffer.of(all));
        for (int at = 0; at < all.length; at += own.length) {
            if (all[at] != all[0]) {
                throw new MpiException("the models differ: rank 0 has " + all[1] + " tensors with " + all[2]
                        + " elements, and rank " + at / own.length + " has " + all[at + 1] + " with " + all[at + 2]
                        + "; give all ranks the same types and counts in the same order"
                        + (options.isEmpty() ? "" : ", and the same options (here " + options + ")"));
            }
        }
    }
}
