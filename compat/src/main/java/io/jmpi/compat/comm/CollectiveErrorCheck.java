package io.jmpi.compat.comm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.compat.base.MpiError;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import mpi.MPI;
import org.jspecify.annotations.Nullable;

/** Collective steps whose failure at one rank is every rank's, so that none is left waiting. */
public final class CollectiveErrorCheck {
    private CollectiveErrorCheck() {}

    /** Runs a step at the root, and returns or throws its result at all ranks. */
    public static byte[] fromRoot(Communicator ranks, int root, Supplier<byte[]> step) {
        RuntimeException trouble = null;
        byte[] result = {};
        if (ranks.rank() == CommHandle.checkRoot(root, ranks.size())) {
            try {
                result = step.get();
            } catch (RuntimeException e) {
                trouble = e;
                result = MpiError.messageOf(e).getBytes(UTF_8);
            }
        }
        int[] header = {trouble == null ? MPI.SUCCESS : MpiError.classOf(trouble), result.length};
        // An interrupt that has ended the step must not also end the broadcasts that tell the other ranks so.
        boolean interrupted = trouble != null && Thread.interrupted();
        byte[] shared;
        try {
            ranks.broadcast(MpiBuffer.of(header), root);
            shared = Arrays.copyOf(result, header[1]);
            ranks.broadcast(MpiBuffer.of(shared), root);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
        if (header[0] != MPI.SUCCESS) {
            throw new MpiError(header[0], new String(shared, UTF_8), trouble);
        }
        return shared;
    }

    /** Runs a step at all ranks, and throws at all of them the first rank's failure. Also a barrier. */
    public static void everywhere(Communicator ranks, Runnable step) {
        RuntimeException trouble = troubleOf(step);
        int[] firstToFail = {trouble == null ? ranks.size() : ranks.rank()};
        ranks.allReduce(MpiBuffer.of(firstToFail), Op.MIN);
        if (firstToFail[0] < ranks.size()) {
            fromRoot(ranks, firstToFail[0], () -> {
                throw requireNonNull(trouble);
            });
        }
    }

    /** Runs a step at rank 0, once all ranks have arrived and before any goes on. */
    public static void once(Communicator ranks, Runnable step) {
        ranks.barrier();
        everywhere(ranks, ranks.rank() == 0 ? step : () -> {});
    }

    /** Every rank's numbers, in the order of the ranks. */
    public static int[] concatenate(Communicator ranks, int[] own) {
        long[] counts = new long[ranks.size()];
        ranks.allGather(MpiBuffer.of(new long[] {own.length}), MpiBuffer.of(counts));
        long[] offsets = new long[counts.length];
        for (int rank = 1; rank < counts.length; rank++) {
            offsets[rank] = offsets[rank - 1] + counts[rank - 1];
        }
        int[] all = new int[Math.toIntExact(LongStream.of(counts).sum())];
        ranks.allGatherv(MpiBuffer.of(own), MpiBuffer.of(all).slices(offsets, counts));
        return all;
    }

    private static @Nullable RuntimeException troubleOf(Runnable step) {
        try {
            step.run();
            return null;
        } catch (RuntimeException e) {
            return e;
        }
    }
}
