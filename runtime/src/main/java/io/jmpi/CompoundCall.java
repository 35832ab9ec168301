package io.jmpi;

import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A collective call that is made of local steps and several collectives, on a communicator of its own. If a step fails
 * at one rank, the call throws at all ranks, and none is left waiting.
 */
final class CompoundCall {
    private static final long HASH_FACTOR = 0x9E37_79B9_7F4A_7C15L;

    final Communicator ranks;
    private final String call;
    private @Nullable RuntimeException failure;

    /** Whether all ranks leave the call at the same point as this one, or hear by themselves that it cannot go on. */
    private boolean inStep;

    /** The exceptions that other ranks throw with the same class, so that a program handles them alike everywhere. */
    private enum FailureKind {
        NO_SUCH_FILE,
        FILE_EXISTS,
        ACCESS_DENIED,
        IO,
        ARGUMENT,
        STATE,
        OTHER;

        static FailureKind of(RuntimeException failure) {
            return switch (failure instanceof UncheckedIOException io
                    ? Objects.requireNonNull(io.getCause())
                    : failure) {
                case NoSuchFileException _ -> NO_SUCH_FILE;
                case FileAlreadyExistsException _ -> FILE_EXISTS;
                case AccessDeniedException _ -> ACCESS_DENIED;
                case IOException _ -> IO;
                case IllegalArgumentException _ -> ARGUMENT;
                case IllegalStateException _ -> STATE;
                default -> OTHER;
            };
        }

        RuntimeException toException(String message) {
            return switch (this) {
                case NO_SUCH_FILE -> new UncheckedIOException(message, new NoSuchFileException(null, null, message));
                case FILE_EXISTS ->
                    new UncheckedIOException(message, new FileAlreadyExistsException(null, null, message));
                case ACCESS_DENIED -> new UncheckedIOException(message, new AccessDeniedException(null, null, message));
                case IO -> new UncheckedIOException(message, new IOException(message));
                case ARGUMENT -> new IllegalArgumentException(message);
                case STATE -> new IllegalStateException(message);
                case OTHER -> new MpiException(message);
            };
        }
    }

    private CompoundCall(Communicator ranks, String call) {
        this.ranks = ranks;
        this.call = call;
    }

    /**
     * Runs a call, which all ranks must describe alike. If this rank leaves it halfway, as after an interrupt, the
     * communicator is revoked, because the other ranks would wait for the rest.
     */
    static <T> T run(Communicator ranks, String call, Function<CompoundCall, T> body) {
        CompoundCall steps = new CompoundCall(ranks, call);
        try {
            T result = body.apply(steps);
            steps.inStep = true;
            return result;
        } catch (PeerFailedException e) {
            steps.inStep = true;
            throw e;
        } catch (MpiException e) {
            // A collective that is interrupted before it begins says that it can be repeated. This call cannot.
            if (e.getCause() instanceof InterruptedException) {
                throw ranks.calls.waiter.interrupted(call);
            }
            // The message of an inner collective names a call that the program has never made.
            throw steps.inStep || e.getClass() != MpiException.class
                    ? e
                    : new MpiException(
                            ranks.calls.waiter.subject(call)
                                    + ", which all ranks must call, failed in one of its steps: " + e.getMessage(),
                            e);
        } finally {
            if (!steps.inStep) {
                revokeIfOpen(ranks);
            }
        }
    }

    static void revokeIfOpen(Communicator ranks) {
        try {
            ranks.revoke();
        } catch (IllegalStateException closedMeanwhile) {
            // The other ranks hear that this one has closed it.
        }
    }

    /** Runs a local step unless an earlier one has failed, and keeps its failure for {@link #check}. */
    void attempt(Runnable step) {
        if (failure == null) {
            try {
                step.run();
            } catch (RuntimeException e) {
                failure = e;
            }
        }
    }

    /** Whether a step has failed at this rank. */
    boolean hasFailed() {
        return failure != null;
    }

    /** Waits for all ranks, and throws at all of them if one has failed or is in another call. */
    void check() {
        long digest = call.chars().asLongStream().reduce(0, (sum, next) -> (sum + next) * HASH_FACTOR);
        // One MIN finds both extremes, since the least complement is the complement of the greatest digest.
        long[] least = {digest, ~digest, failure == null ? ranks.size() : ranks.rank()};
        ranks.allReduce(MpiBuffer.of(least), Op.MIN);
        RuntimeException verdict = null;
        if (least[2] < ranks.size()) {
            verdict = failureOf((int) least[2]);
        } else if (least[0] != ~least[1]) {
            verdict = new MpiException(ranks.calls.waiter.subject(call) + " failed: another rank made a different"
                    + " call, or gave it other arguments; make the same collective calls at all ranks, in the same"
                    + " order");
        }
        if (verdict != null) {
            inStep = true;
            throw verdict;
        }
    }

    /** Tells all ranks of the root's failure. A rank that has failed itself keeps its own. */
    private RuntimeException failureOf(int root) {
        FieldWriter own = new FieldWriter();
        if (failure != null) {
            own.putEnum(FailureKind.of(failure))
                    .putString(Objects.requireNonNullElseGet(failure.getMessage(), failure::toString));
        }
        byte[] report = own.toByteArray();
        int[] length = {report.length};
        ranks.broadcast(MpiBuffer.of(length), root);
        report = Arrays.copyOf(report, length[0]);
        ranks.broadcast(MpiBuffer.of(report), root);
        if (failure != null) {
            return failure;
        }
        FieldReader reader = new FieldReader(report);
        return reader.getEnum(FailureKind.values())
                .toException(ranks.calls.waiter.subject(call) + " failed at rank " + ranks.calls.members.peer(root)
                        + ": " + reader.getString());
    }
}
