package io.jmpi.train;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import java.util.List;

/**
 * Gives all ranks the same model to start from, or to go on from after a failure.
 *
 * {@snippet :
 * float[] weights = new float[1000];
 * if (world.rank() == 0) {
 *     weights[0] = 0.5f; // Only rank 0 needs to initialize or load the model.
 * }
 * Parameters.broadcast(world, List.of(MpiBuffer.of(weights)), 0);
 * }
 */
public final class Parameters {
    private static final long DIGEST_FACTOR = 0x9E37_79B9_7F4A_7C15L;

    private Parameters() {}

    /**
     * Overwrites every rank's tensors with those of one rank. All ranks must make this call.
     *
     * @param communicator the ranks that train together
     * @param tensors the model's tensors, in the same order on all ranks
     * @param root the rank whose values are copied, from 0 to {@code communicator.size() - 1}
     * @throws MpiException if a rank has failed, or if the ranks' tensors differ in number, type or count. A difference
     *     is found before anything is overwritten
     */
    public static void broadcast(Communicator communicator, List<MpiBuffer> tensors, int root) {
        checkAlike(communicator, tensors, "");
        for (MpiBuffer tensor : tensors) {
            communicator.broadcast(tensor, root);
        }
    }

    /**
     * Throws on all ranks unless they have the same types and counts, and the same {@code options}. Models that differ
     * would otherwise mix up tensors of equal total size. Collective.
     */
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
