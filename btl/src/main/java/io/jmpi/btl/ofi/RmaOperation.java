package io.jmpi.btl.ofi;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.ofi.mr.Registrar;
import io.jmpi.ofi.mr.Registration;
import org.jspecify.annotations.Nullable;

/** One operation on a peer's memory. The provider gets it in {@linkplain RmaFragment chunks}. */
final class RmaOperation {
    enum Verb {
        PUT,
        GET,
        UPDATE,
        FETCH,
        SWAP
    }

    final Verb verb;
    final long remote;
    final long key;
    final long length;

    @Nullable
    Memory source;

    long sourceOffset;

    @Nullable
    Memory destination;

    long destinationOffset;
    ReduceOp op = ReduceOp.NO_OP;
    ElementType type = ElementType.UINT8;
    long expected;
    long replacement;

    /** Of the local memory of a put or get, if the provider takes it as it is. */
    @Nullable
    Registration registration;

    long registeredAddress;

    /** How many bytes have been cut into chunks. */
    long position;

    /** A chunk that the provider has yet to take. */
    @Nullable
    RmaFragment waiting;

    private final Completion completion;

    /** Its chunks, and its place in the queue. */
    private int holds = 1;

    private @Nullable CompletionStatus failure;
    private String cause = "";
    private boolean reported;

    RmaOperation(Verb verb, long remote, long key, long length, Completion completion) {
        this.verb = verb;
        this.remote = remote;
        this.key = key;
        this.length = length;
        this.completion = completion;
    }

    RmaOperation from(@Nullable Memory memory, long offset) {
        source = memory;
        sourceOffset = offset;
        return this;
    }

    RmaOperation into(@Nullable Memory memory, long offset) {
        destination = memory;
        destinationOffset = offset;
        return this;
    }

    RmaOperation by(ReduceOp operator, ElementType element) {
        op = operator;
        type = element;
        return this;
    }

    RmaOperation swapping(long expectedBits, long replacementBits) {
        expected = expectedBits;
        replacement = replacementBits;
        return this;
    }

    boolean isUpdate() {
        return verb != Verb.PUT && verb != Verb.GET;
    }

    boolean hasFailed() {
        return failure != null;
    }

    /** Whether the provider may write to the caller's memory. */
    boolean isDirectGet() {
        return verb == Verb.GET && registration != null;
    }

    MemoryLocation location() {
        return source != null ? source.location() : destination != null ? destination.location() : MemoryLocation.HOST;
    }

    /** Registers the local memory of a put or get, unless a copy would cost less or it has to be staged. */
    void tryRegister(Registrar registrar) {
        Memory local = verb == Verb.PUT ? source : verb == Verb.GET ? destination : null;
        if (local == null
                || (length <= RemoteMemory.REUSABLE_LENGTH && local.location().isCopyable())) {
            return;
        }
        BufferRange span = local.span();
        long offset = verb == Verb.PUT ? sourceOffset : destinationOffset;
        if (span != null) {
            registeredAddress = span.address() + offset;
            try {
                registration = registrar.acquire(span, offset, length);
            } catch (RuntimeException e) {
                failLocally(e);
            }
        }
    }

    void fail(CompletionStatus kind, String why) {
        if (failure == null) {
            failure = kind;
            cause = why;
        }
    }

    void failLocally(RuntimeException thrown) {
        fail(CompletionStatus.BUFFER_FREED, String.valueOf(thrown.getMessage()));
    }

    void hold() {
        holds++;
    }

    void release() {
        if (--holds == 0) {
            if (registration != null) {
                registration.release();
            }
            report();
        }
    }

    /** Tells the caller how it ended, once. Only a failure is reported before the last hold is gone. */
    void report() {
        if (reported) {
            return;
        }
        reported = true;
        if (failure == null) {
            completion.completed();
        } else {
            completion.failed(failure, cause);
        }
    }
}
