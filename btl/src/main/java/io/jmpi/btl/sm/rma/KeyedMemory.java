package io.jmpi.btl.sm.rma;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.sm.copy.SmRemoteKey;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The memory of a {@link SmRemoteKey}, which is touched only while its owner cannot take it back. */
abstract sealed class KeyedMemory implements RemoteMemory permits MappedMemory, CmaMemory {
    final SmRmaPeer peer;
    final SmRemoteKey key;

    KeyedMemory(SmRmaPeer peer, SmRemoteKey key) {
        this.peer = peer;
        this.key = key;
    }

    /** Moves the bytes, or returns false if the kernel would not. Only the local memory can throw. */
    abstract boolean copy(boolean write, Memory local, long localOffset, long offset, long length);

    @Override
    public final long length() {
        return key.length();
    }

    @Override
    public final boolean isImmediate() {
        return true;
    }

    @Override
    public final void put(Memory source, long sourceOffset, long offset, long length, Completion completion) {
        transfer(true, source, sourceOffset, offset, length, completion);
    }

    @Override
    public final void get(Memory destination, long destinationOffset, long offset, long length, Completion completion) {
        transfer(false, destination, destinationOffset, offset, length, completion);
    }

    @Override
    public final @Nullable MemorySegment map(Arena arena) {
        return key.isInHeap() ? peer.target.heap.map(key.heapOffset(), key.length(), arena) : null;
    }

    private void transfer(
            boolean write, Memory local, long localOffset, long offset, long length, Completion completion) {
        Objects.checkFromIndexSize(offset, length, key.length());
        if (!peer.enter(key, completion)) {
            return;
        }
        boolean copied;
        try {
            copied = copy(write, local, localOffset, offset, length);
        } catch (RuntimeException e) {
            completion.failedLocally(e);
            return;
        } finally {
            peer.target.leave();
        }
        if (copied) {
            completion.completed();
        } else if (!peer.target.hasEnded()) {
            completion.failed(
                    CompletionStatus.TRANSFER_FAILED, "the kernel cannot copy the memory; was it freed while in use?");
        } else {
            completion.failed(CompletionStatus.PEER_FAILED, "the target's process has ended");
        }
    }
}
