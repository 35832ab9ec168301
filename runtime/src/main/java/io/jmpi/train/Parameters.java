package io.jmpi.train;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import java.util.List;

/** Gives all ranks one model to start from, or to go on from after a failure. */
public final class Parameters {
    private Parameters() {}

    /**
     * Overwrites every rank's tensors with the root's. Collective.
     *
     * @throws io.jmpi.MpiException before anything is overwritten, if the ranks' tensors differ in number, type or
     *     count
     */
    public static void broadcast(Communicator communicator, List<MpiBuffer> tensors, int root) {
        Tensors.checkAlike(communicator, tensors, "");
        for (MpiBuffer tensor : tensors) {
            communicator.broadcast(tensor, root);
        }
    }
}
