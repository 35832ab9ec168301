package io.jmpi.train;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableSet;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Saves the state of training to a folder, and loads it again. Each checkpoint is one file that holds a
 * {@link TrainingState} and the number of steps that are done. It loads at any number of ranks, and in every later
 * release of jmpi. This class is immutable.
 *
 * {@snippet :
 * float[] weights = new float[1000];
 * TrainingState state = new TrainingState().add("weights", MpiBuffer.of(weights));
 * Checkpoints checkpoints = Checkpoints.in(Path.of("run-1")).keep(3);
 * long step = checkpoints.load(world, state).orElse(0);
 * while (step < 5000) {
 *     // Train for one step here.
 *     if (++step % 1000 == 0) {
 *         checkpoints.save(world, state, step);
 *     }
 * }
 * }
 *
 * <p>The ranks need not share a file system. Each distinct folder that they see gets a whole copy, and a load takes the
 * newest checkpoint that any of them sees. Only one job at a time may save to a folder. Other files in it are left
 * alone.
 */
public final class Checkpoints {
    private static final long NONE = -1;

    private final CheckpointFolder folder;
    private final int keep;

    private Checkpoints(CheckpointFolder folder, int keep) {
        this.folder = folder;
        this.keep = keep;
    }

    /**
     * Names the folder that holds the checkpoints. No checkpoint is ever deleted, unless you call {@link #keep}.
     *
     * @param folder the folder, which the first save creates if need be
     * @return the checkpoints of that folder
     */
    public static Checkpoints in(Path folder) {
        return new Checkpoints(new CheckpointFolder(folder.toAbsolutePath()), Integer.MAX_VALUE);
    }

    /**
     * Limits the number of checkpoints: each save deletes all but the newest {@code count}.
     *
     * @param count how many to keep; at least 2, so that one remains if the newest is damaged
     * @return a new object for the same folder. This object does not change
     * @throws IllegalArgumentException if {@code count} is less than 2
     */
    public Checkpoints keep(int count) {
        if (count < 2) {
            throw new IllegalArgumentException(
                    "keeping " + count + " checkpoints leaves none if the newest is damaged; give 2 or more");
        }
        return new Checkpoints(folder, count);
    }

    /**
     * Lists the checkpoints that this process sees, without reading their files.
     *
     * @return their steps, from the oldest to the newest; empty if the folder does not exist
     * @throws CheckpointException if the folder cannot be listed
     */
    public List<Long> steps() {
        try {
            return List.copyOf(folder.steps());
        } catch (IOException e) {
            throw new CheckpointException(explainListing(e), e);
        }
    }

    /**
     * Writes a checkpoint, which is on the disk when this method returns. Whatever fails meanwhile, the folder has
     * either the whole checkpoint or none of that step. All ranks must make this call.
     *
     * @param communicator the ranks that train together
     * @param state the tensors to save
     * @param step the number of steps that are done; 0 or more, and the same on all ranks
     * @throws CheckpointException if the file cannot be written, the ranks' steps or lists of tensors differ, or the
     *     folder has a later checkpoint or one of this step with other values
     * @throws IllegalArgumentException if {@code step} is negative
     * @throws IllegalStateException if a sharded tensor is not sharded over this communicator
     * @throws io.jmpi.MpiException if a rank has failed, or communication fails for another reason
     */
    public void save(Communicator communicator, TrainingState state, long step) {
        save(communicator, state, step, /* resumed */ false, () -> {});
    }

    /**
     * Overwrites the state with the newest checkpoint. It {@linkplain TrainingState#shardOver shards} the state even if
     * there is no checkpoint. All ranks must make this call.
     *
     * @param communicator the ranks that train together
     * @param state the tensors to overwrite
     * @return the checkpoint's step, or empty if the folder has no checkpoint or does not exist
     * @throws CheckpointException if the checkpoint cannot be read, is damaged, is of a newer format or has other
     *     tensors than the state, or if the ranks' lists of tensors differ. The whole file is checked before anything
     *     is overwritten
     * @throws io.jmpi.MpiException if a rank has failed, or communication fails for another reason
     */
    public OptionalLong load(Communicator communicator, TrainingState state) {
        OptionalLong step = loadNewest(communicator, state, () -> {});
        state.shardOver(communicator);
        return step;
    }

    /**
     * Overwrites the state with the checkpoint of one step. All ranks must make this call.
     *
     * @param communicator the ranks that train together
     * @param state the tensors to overwrite
     * @param step one of the {@link #steps()}, and the same on all ranks
     * @throws CheckpointException if no rank sees that checkpoint, the ranks name different steps, or for a reason that
     *     {@link #load(Communicator, TrainingState)} gives
     * @throws IllegalArgumentException if {@code step} is negative
     * @throws io.jmpi.MpiException if a rank has failed, or communication fails for another reason
     */
    public void load(Communicator communicator, TrainingState state, long step) {
        checkAlike(communicator, state, checkStep(step));
        if (loadChosen(communicator, state, steps -> steps.contains(step) ? step : null, () -> {})
                .isEmpty()) {
            throw new CheckpointException(
                    "there is no checkpoint " + folder.fileOf(step) + "; give one of those that steps() lists");
        }
    }

    /**
     * Names the folder.
     *
     * @return its absolute path
     */
    @Override
    public String toString() {
        return folder.path().toString();
    }

    /** Leaves the state alone if there is no checkpoint. */
    OptionalLong loadNewest(Communicator ranks, TrainingState state, Runnable progress) {
        checkAlike(ranks, state, NONE);
        return loadChosen(ranks, state, steps -> steps.floor(Long.MAX_VALUE), progress);
    }

    /** See {@link CheckpointWriter#write} for {@code resumed}, and {@link CheckpointPace} for {@code progress}. */
    void save(Communicator ranks, TrainingState state, long step, boolean resumed, Runnable progress) {
        checkStep(step);
        for (ShardedTensor tensor : state.sharded()) {
            if (!tensor.share().equals(Share.of(tensor.spec.count(), ranks.rank(), ranks.size()))) {
                throw new IllegalStateException("tensor '" + tensor.spec.name() + "' is not sharded over these "
                        + ranks.size() + " ranks; save with the communicator that the state was sharded over");
            }
        }
        checkAlike(ranks, state, step);
        try (CheckpointWriter writer = new CheckpointWriter(ranks, folder, state, step, progress)) {
            writer.write(keep, resumed);
        }
    }

    /** Throws what a save would throw if it could not create its file. Collective. */
    void checkWritable(Communicator ranks, TrainingState state, long step) {
        try (CheckpointWriter writer = new CheckpointWriter(ranks, folder, state, step, () -> {})) {
            writer.tryToCreate();
        }
    }

    /** Each rank chooses among the steps that it sees, and the first rank with the latest choice reads that. */
    private OptionalLong loadChosen(
            Communicator ranks,
            TrainingState state,
            Function<NavigableSet<Long>, @Nullable Long> choice,
            Runnable progress) {
        long[] own = {NONE};
        CheckpointIo listing = new CheckpointIo(ranks, error -> "rank " + ranks.rank() + " " + explainListing(error));
        listing.attempt(() -> {
            Long chosen = choice.apply(folder.steps());
            own[0] = chosen == null ? NONE : chosen;
        });
        listing.check();

        long[] chosen = new long[ranks.size()];
        ranks.allGather(MpiBuffer.of(own), MpiBuffer.of(chosen));
        int root = 0;
        for (int rank = 1; rank < chosen.length; rank++) {
            root = chosen[rank] > chosen[root] ? rank : root;
        }
        if (chosen[root] == NONE) {
            return OptionalLong.empty();
        }
        try (CheckpointReader reader = new CheckpointReader(ranks, root, folder, chosen[root], state, progress)) {
            reader.read();
        }
        return OptionalLong.of(chosen[root]);
    }

    private String explainListing(IOException error) {
        return "cannot list the checkpoints in " + this + ": " + CheckpointIo.describe(error)
                + ". Give a folder that it may read";
    }

    private static long checkStep(long step) {
        if (step < 0) {
            throw new IllegalArgumentException("step " + step + " is negative; give the number of steps that are done");
        }
        return step;
    }

    /** The maximum of the complements is the complement of the minimum, so one reduction yields both. */
    private static void checkAlike(Communicator ranks, TrainingState state, long step) {
        long digest = state.digest();
        long[] extremes = {digest, ~digest, step, ~step};
        ranks.allReduce(MpiBuffer.of(extremes), Op.MAX);
        if (extremes[0] != ~extremes[1]) {
            throw new CheckpointException(
                    "the ranks' states differ; add the same names, types and counts in the same order on all ranks");
        }
        if (extremes[2] != ~extremes[3]) {
            throw new CheckpointException("the ranks name different steps, from " + ~extremes[3] + " to " + extremes[2]
                    + "; give all ranks the same step");
        }
    }
}
