package io.jmpi;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Runs a function on each of many inputs, on whichever rank is free. Use it when the tasks are independent and may take
 * different times.
 *
 * {@snippet :
 * List<String> words = List.of("a", "few", "words");
 * List<Integer> lengths = TaskFarm.map(world, words, Codec.of(String.class), Codec.of(Integer.class), String::length);
 * }
 */
public final class TaskFarm {
    /**
     * The work for one input. It must not call a collective on the farm's communicator, because the other ranks are
     * busy with other tasks.
     *
     * @param <T> the type of the input
     * @param <R> the type of the result, which is never null
     */
    @FunctionalInterface
    public interface Task<T, R> {
        /**
         * Computes the result for one input. If its rank dies meanwhile, another rank is given the same input.
         *
         * @param input one element of the list of inputs
         * @return the result, which must not be null
         * @throws Exception to end the farm with a {@link TaskFailedException}
         */
        R run(T input) throws Exception;
    }

    private TaskFarm() {}

    /**
     * Runs a task for each input, and returns the results in the order of the inputs. Every rank of the communicator
     * must call it, like a collective. Rank 0 hands out the inputs, and each other rank runs one task at a time on the
     * calling thread. If rank 0 is alone, it runs the tasks itself.
     *
     * <p>In a job that can outlive a rank, the task of a worker that has died goes to another worker. The call then
     * returns as usual, and the communicator must be {@linkplain Communicator#shrink shrunk} before its next
     * collective.
     *
     * @param <T> the type of the inputs
     * @param <R> the type of the results
     * @param comm the ranks that take part
     * @param inputs the inputs at rank 0; ignored at the other ranks, and may be null there
     * @param inputCodec encodes the inputs
     * @param resultCodec encodes the results
     * @param task computes the result for one input
     * @return the results at rank 0, and an empty list at the other ranks
     * @throws TaskFailedException at every rank, once the running tasks have ended, if a task throws, if its input or
     *     result cannot be sent, if three workers die while they run it, or if no worker is left
     * @throws PeerFailedException if rank 0 fails, or any rank has failed before the first task is handed out
     * @throws MpiException if the ranks give different codecs, or the call is interrupted at one of them
     */
    public static <T, R> List<R> map(
            Communicator comm,
            @Nullable List<? extends T> inputs,
            Codec<T> inputCodec,
            Codec<R> resultCodec,
            Task<? super T, ? extends R> task) {
        Objects.requireNonNull(inputCodec, "inputCodec");
        Objects.requireNonNull(resultCodec, "resultCodec");
        Objects.requireNonNull(task, "task");
        try (Communicator own = comm.dup()) {
            FarmProtocol<T, R> farm = new FarmProtocol<>(own, inputCodec, resultCodec);
            try {
                if (own.rank() == FarmProtocol.ROOT) {
                    return new FarmRoot<>(farm).run(inputs, task);
                }
                new FarmWorker<>(farm, task).run();
                return new ArrayList<>();
            } catch (RevokedException e) {
                throw comm.isRevoked() ? e : farm.givenUp(e);
            } finally {
                farm.releaseOthers();
            }
        }
    }
}
