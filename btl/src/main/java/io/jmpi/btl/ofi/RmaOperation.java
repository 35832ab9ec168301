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

/** One operation on a peer's memory. The provider gets it in {@linkplain RmaFragment fragments}. */
final class RmaOperation {
    enum Kind {
        PUT,
        GET,
        UPDATE,
        SWAP
    }

    final Kind kind;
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

    /** The registration of the local memory of a put or get, unless that is staged. */
    @Nullable
    Registration registration;

    long registeredAddress;

    /** How many bytes have been cut into fragments. */
    long position;

    /** A fragment that the provider has yet to take. */
    @Nullable
    RmaFragment waiting;

    /** How many copies a device is making to or from the local memory. */
    int pendingCopies;

    private final Completion completion;

    /** Each of its fragments counts, and so does its place in the queue. */
    private int references = 1;

    private @Nullable CompletionStatus failure;
    private String cause = "";
    private boolean reportDue;
    private boolean reported;

    RmaOperation(Kind kind, long remote, long key, long length, Completion completion) {
        this.kind = kind;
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
        return kind != Kind.PUT && kind != Kind.GET;
    }

    boolean hasFailed() {
        return failure != null;
    }

    /** Whether the provider may write to the caller's memory. */
    boolean isDirectGet() {
        return kind == Kind.GET && registration != null;
    }

    /** Where the local memory lies. A device is preferred, since it needs pinned staging buffers. */
    MemoryLocation location() {
        MemoryLocation from = source == null ? MemoryLocation.HOST : source.location();
        return from.isOnDevice() || destination == null ? from : destination.location();
    }

    /** Registers the local memory of a put or get, unless a copy would cost less or it has to be staged. */
    void tryRegister(Registrar registrar) {
        Memory local = kind == Kind.PUT ? source : kind == Kind.GET ? destination : null;
        if (local == null
                || (length <= RemoteMemory.REUSABLE_LENGTH && local.location().isCopyable())) {
            return;
        }
        BufferRange range = local.range();
        long offset = kind == Kind.PUT ? sourceOffset : destinationOffset;
        if (range != null) {
            registeredAddress = range.address() + offset;
            try {
                registration = registrar.acquire(range, offset, length);
            } catch (RuntimeException e) {
                failLocally(e);
            }
        }
    }

    void fail(CompletionStatus status, String why) {
        if (failure == null) {
            failure = status;
            cause = why;
        }
    }

    void failLocally(RuntimeException thrown) {
        fail(CompletionStatus.BUFFER_FREED, String.valueOf(thrown.getMessage()));
    }

    void retain() {
        references++;
    }

    void release() {
        if (--references == 0) {
            if (registration != null) {
                registration.release();
            }
            report();
        }
    }

    void onCopyEnded() {
        if (--pendingCopies == 0 && reportDue) {
            report();
        }
    }

    /**
     * Tells the caller how it ended, once, and not while a device still uses the local memory. Only a failure is
     * reported before the last reference is gone.
     */
    void report() {
        reportDue = true;
        if (reported || pendingCopies > 0) {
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
