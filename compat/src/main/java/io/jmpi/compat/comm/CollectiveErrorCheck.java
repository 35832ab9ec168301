package io.jmpi.compat.comm;

import static java.util.Objects.requireNonNull;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.compat.base.ErrorClass;
import io.jmpi.compat.base.MpiError;
import io.jmpi.runtime.spi.RuntimeAccess;
import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs steps of a collective call so that a failure at one rank throws at all, and no rank is left waiting. */
public final class CollectiveErrorCheck {
    /** A step that has run cannot be repeated. So an interrupt before the next collective abandons the call. */
    private static final String CALL = "a collective call";

    private CollectiveErrorCheck() {}

    /** Runs a step at the root, and returns or throws its result at all ranks. */
    public static byte[] fromRoot(Communicator ranks, int root, Supplier<byte[]> step) {
        RuntimeException failure = null;
        FieldWriter outcome = new FieldWriter();
        if (ranks.rank() == CommHandle.checkRoot(root, ranks.size())) {
            try {
                byte[] result = step.get();
                outcome.putBoolean(true).putBytes(result);
            } catch (RuntimeException e) {
                failure = e;
                outcome.putBoolean(false).putEnum(MpiError.classOf(e)).putString(MpiError.messageOf(e));
            }
        }
        byte[] shared = outcome.toByteArray();
        int[] length = {shared.length};
        // An interrupt that has ended the step must not also end the broadcasts that tell the other ranks so.
        boolean interrupted = failure != null && Thread.interrupted();
        try {
            ranks.broadcast(MpiBuffer.of(length), root);
            shared = Arrays.copyOf(shared, length[0]);
            ranks.broadcast(MpiBuffer.of(shared), root);
        } catch (MpiException e) {
            throw RuntimeAccess.abandonCall(ranks, CALL, e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
        FieldReader reader = new FieldReader(shared);
        if (!reader.getBoolean()) {
            throw reader.getEnum(ErrorClass.values()).error(reader.getString(), failure);
        }
        return reader.getBytes();
    }

    /** Runs a step at all ranks, and throws at all of them the first rank's failure. Also a barrier. */
    public static void everywhere(Communicator ranks, Runnable step) {
        RuntimeException failure = failureOf(step);
        int[] firstToFail = {failure == null ? ranks.size() : ranks.rank()};
        try {
            ranks.allReduce(MpiBuffer.of(firstToFail), Op.MIN);
        } catch (MpiException e) {
            throw RuntimeAccess.abandonCall(ranks, CALL, e);
        }
        if (firstToFail[0] < ranks.size()) {
            fromRoot(ranks, firstToFail[0], () -> {
                throw requireNonNull(failure);
            });
        }
    }

    /** Runs a step at rank 0, once all ranks have arrived and before any goes on. */
    public static void once(Communicator ranks, Runnable step) {
        ranks.barrier();
        everywhere(ranks, ranks.rank() == 0 ? step : () -> {});
    }

    private static @Nullable RuntimeException failureOf(Runnable step) {
        try {
            step.run();
            return null;
        } catch (RuntimeException e) {
            return e;
        }
    }
}
