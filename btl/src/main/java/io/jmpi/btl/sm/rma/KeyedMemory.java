package io.jmpi.btl.sm.rma;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.rma.RmaAccess;
import io.jmpi.btl.sm.copy.SmRemoteKey;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The memory of a {@link SmRemoteKey}, which is touched only while its owner cannot take it back. */
abstract sealed class KeyedMemory implements RemoteMemory permits MappedMemory, CmaMemory {
    final SmRmaPeer peer;
    final SmRemoteKey key;

    KeyedMemory(SmRmaPeer peer, SmRemoteKey key) {
        this.peer = peer;
        this.key = key;
    }

    /** Carries out an access, or returns false if the kernel would not. Only the local memory can throw. */
    abstract boolean perform(RmaAccess access);

    @Override
    public final long length() {
        return key.length();
    }

    @Override
    public final boolean isImmediate() {
        return true;
    }

    @Override
    public final @Nullable MemorySegment map(Arena arena) {
        return key.isInHeap() ? peer.target.heap.map(key.heapOffset(), key.length(), arena) : null;
    }

    @Override
    public final void start(RmaAccess access, Completion completion) {
        check(access);
        if (!peer.target.enter(key.slot(), key.serial())) {
            peer.explainRefusal(completion);
            return;
        }
        boolean done;
        try {
            done = perform(access);
        } catch (RuntimeException e) {
            completion.failedLocally(e);
            return;
        } finally {
            peer.target.leave();
        }
        if (done) {
            completion.completed();
        } else if (!peer.target.hasEnded()) {
            completion.failed(
                    CompletionStatus.TRANSFER_FAILED, "the kernel cannot copy the memory; was it freed while in use?");
        } else {
            completion.failed(CompletionStatus.PEER_FAILED, "the target's process has ended");
        }
    }
}
