package io.jmpi.btl.ofi;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.rma.RmaAccess;
import io.jmpi.ofi.mr.Registrar;
import io.jmpi.ofi.mr.Registration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One operation on a peer's memory. The provider gets it in {@linkplain RmaFragment fragments}. */
final class RmaOperation {
    final RmaAccess access;
    final RemoteKey key;

    /** How many bytes have been cut into fragments. */
    long position;

    /** A fragment that the provider has yet to take. */
    @Nullable
    RmaFragment waiting;

    /** How many copies a device is making to or from the local memory. */
    int pendingCopies;

    private final Completion completion;

    /** One for each of its fragments, and one while it is in the peer's queue. */
    private int references = 1;

    /** Whether the local memory has turned out not to be registered, so that this is not tried for each fragment. */
    private boolean stages;

    private boolean hasRegistered;
    private @Nullable CompletionStatus failure;
    private String cause = "";
    private boolean reportDue;
    private boolean reported;

    RmaOperation(RmaAccess access, RemoteKey key, Completion completion) {
        this.access = access;
        this.key = key;
        this.completion = completion;
    }

    boolean hasFailed() {
        return failure != null;
    }

    /** Whether the provider may write to the caller's memory. */
    boolean isDirectGet() {
        return access.kind() == RmaAccess.Kind.GET && hasRegistered;
    }

    /** Where the local memory lies. A device is preferred, since it needs pinned staging buffers. */
    MemoryLocation location() {
        MemoryLocation from =
                access.source() == null ? MemoryLocation.HOST : access.source().location();
        return from.isOnDevice() || access.result() == null
                ? from
                : access.result().location();
    }

    /**
     * Registers the local memory of the next {@code count} bytes of a put or get. Returns null if a copy would cost
     * less, or if the memory has to be staged.
     */
    @Nullable
    Registration tryRegister(Registrar registrar, long count) {
        Memory local = localMemory();
        if (stages
                || access.isAtomic()
                || local == null
                || (access.length() <= RemoteMemory.REUSABLE_LENGTH
                        && local.location().isCopyable())) {
            return null;
        }
        BufferRange range = local.mustProbe() ? null : local.range();
        Registration registration = null;
        try {
            registration = range == null ? null : registrar.acquire(range, localOffset(), count, access.length());
        } catch (RuntimeException e) {
            failLocally(e);
        }
        stages = registration == null;
        hasRegistered |= !stages;
        return registration;
    }

    /** Where the byte at the {@link #position} lies, if it has been registered. */
    long registeredAddress() {
        return Objects.requireNonNull(Objects.requireNonNull(localMemory()).range())
                        .address()
                + localOffset();
    }

    private @Nullable Memory localMemory() {
        return access.kind() == RmaAccess.Kind.PUT ? access.source() : access.result();
    }

    private long localOffset() {
        return position + (access.kind() == RmaAccess.Kind.PUT ? access.sourceOffset() : access.resultOffset());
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
