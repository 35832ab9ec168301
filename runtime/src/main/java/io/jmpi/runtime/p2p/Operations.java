package io.jmpi.runtime.p2p;

import io.jmpi.MpiException;
import io.jmpi.TruncatedException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.Send;
import io.jmpi.runtime.coll.CollRequest;
import io.jmpi.runtime.comm.CommCore;
import io.jmpi.runtime.comm.MessageGroup;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.NamedType;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.window.WindowRequest;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a request does with its operation, which may be a send, a receive, a collective or an access to a window. A null
 * operation stands for one that succeeded as it started.
 */
public final class Operations {
    private Operations() {}

    public static String describe(Operation operation) {
        if (operation instanceof CollRequest collective) {
            return collective.describe();
        }
        if (operation instanceof MessageGroup group) {
            return group.owner().describe();
        }
        if (operation instanceof WindowRequest) {
            return "an access to the window of rank " + operation.peer();
        }
        return describe(operation instanceof Send ? "send to" : "recv from", operation.peer(), operation.tag());
    }

    static String describe(String verb, int peer, int tag) {
        return verb
                + (peer == Engine.ANY_SOURCE ? " any rank" : " rank " + peer)
                + (tag == Engine.ANY_TAG ? " with any tag" : " with tag " + tag);
    }

    /** Whether the operation ended because a rank, its communicator or the job is gone. */
    public static boolean isLost(@Nullable Operation operation) {
        return operation != null
                && (operation.status() == CompletionStatus.PEER_FAILED
                        || operation.status() == CompletionStatus.REVOKED
                        || operation.status() == CompletionStatus.STOPPED);
    }

    /** Throws unless the calling thread may advance the operation. */
    public static void checkThread(@Nullable Operation operation) {
        if (operation != null && !operation.canTouchMemory()) {
            throw new WrongThreadException("the buffer of " + describe(operation) + " is confined to another thread;"
                    + " await it on that thread, or use Arena.ofShared or Mpi.allocate");
        }
    }

    /** Makes some progress on a communicator's engine, without waiting. */
    public static void poll(CommCore comm) {
        try {
            comm.engine.poll();
        } catch (Error e) {
            throw comm.engine.stopAfter(e);
        }
    }

    /** Withdraws an operation unless it has been matched, and returns whether it is cancelled now. */
    public static boolean cancel(CommCore comm, Operation operation) {
        try {
            comm.waiter.cancel(operation);
        } catch (Error e) {
            throw comm.engine.stopAfter(e);
        }
        return operation.status() == CompletionStatus.CANCELLED;
    }

    /** Returns false if the operation is still pending after a short wait. */
    public static boolean awaitBriefly(CommCore comm, @Nullable Operation operation, long timeoutNanos, long start) {
        if (operation == null || operation.isDone()) {
            return true;
        }
        checkThread(operation);
        return comm.waiter.awaitBriefly(operation, timeoutNanos, start);
    }

    /**
     * Waits until the operation is done, or throws and leaves it pending.
     *
     * @param check runs now and then, and may throw to end the wait
     */
    public static void awaitRest(
            CommCore comm, Operation operation, long timeoutNanos, long start, @Nullable Runnable check) {
        if (operation instanceof MessageGroup group) {
            // Waiting for one message at a time lets a hang report name the rank that is missing.
            for (Operation message : group.messages()) {
                if (!message.isDone()) {
                    Supplier<String> call = () -> describe(group) + " (" + describe(message) + ")";
                    awaitOne(comm, message, timeoutNanos, start, call, check);
                }
            }
        }
        awaitOne(comm, operation, timeoutNanos, start, () -> describe(operation), check);
    }

    private static void awaitOne(
            CommCore comm,
            Operation operation,
            long timeoutNanos,
            long start,
            Supplier<String> call,
            @Nullable Runnable check) {
        comm.waiter.awaitRest(operation, timeoutNanos, start, call, () -> {
            if (check != null) {
                check.run();
            }
            return operation.isDone() ? null : comm.failureOf(operation);
        });
    }

    /** Throws if the operation is a collective that has failed. */
    public static void checkCollective(@Nullable Operation operation) {
        if (operation instanceof MessageGroup group) {
            group.owner().checkResult();
        }
        RuntimeException failure = operation instanceof CollRequest collective ? collective.failure() : null;
        if (failure != null) {
            // The exception was made on whichever thread advanced the collective.
            failure.fillInStackTrace();
            throw failure;
        }
    }

    /** Throws if a message or an access that is done has failed. */
    static void checkFailure(Waiter waiter, Operation operation) {
        MpiException failure =
                operation.status() == CompletionStatus.DONE ? null : waiter.failureOf(operation, describe(operation));
        if (failure != null) {
            throw failure;
        }
    }

    /** Throws if a message was too long for its buffer, or was sent as a type that the buffer cannot hold. */
    static void checkFit(Waiter waiter, Receive receive, BufferRef buffer) {
        if (NamedType.isOfValues(receive.headerData())) {
            throw new MpiException(waiter.subject(describe(receive))
                    + " got a value that was sent with a codec, and has lost it; receive it with that codec, not into a"
                    + " buffer");
        }
        NamedType sent = NamedType.of(Primitive.withId(receive.headerData()));
        NamedType wanted = buffer.type;
        long bytes = receive.messageLength();
        boolean compatible = sent.primitive.matches(wanted.primitive);
        boolean truncated = receive.status() == CompletionStatus.TRUNCATED;
        if (!truncated && (bytes == 0 || (compatible && bytes % wanted.primitive.bytes == 0))) {
            return;
        }
        String got = waiter.subject(describe(receive)) + " got " + bytes / sent.byteSize + " " + sent + " (" + bytes
                + " bytes), but its buffer ";
        throw truncated
                ? new TruncatedException(got + "has room for " + buffer + " (" + buffer.byteSize
                        + " bytes); receive into a larger buffer, or probe for the size first")
                : new MpiException(got + "holds " + wanted + "; use the sender's type, or BYTE");
    }
}
