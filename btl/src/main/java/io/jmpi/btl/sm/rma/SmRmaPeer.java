package io.jmpi.btl.sm.rma;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.rma.RmaPeer;
import io.jmpi.btl.sm.SmPeer;
import io.jmpi.btl.sm.copy.SmRemoteKey;
import io.jmpi.sys.SystemException;
import org.jspecify.annotations.Nullable;

/** Chooses how to reach each exposure of an {@link SmPeer}, and explains an access that is refused. */
final class SmRmaPeer implements RmaPeer {
    final SmRma btl;
    final SmPeer target;

    private final boolean onThisHost;
    private String cause = "this rank has closed its connection to the target";

    SmRmaPeer(SmRma btl, SmPeer target) {
        this.btl = btl;
        this.target = target;
        this.onThisHost = target.isReachable();
    }

    @Override
    public @Nullable RemoteMemory attach(byte[] descriptor) {
        SmRemoteKey key = SmRemoteKey.decode(descriptor, target.address.id());
        if (!target.isReachable()) {
            return null;
        }
        try {
            target.attach();
            return fastestWayTo(key);
        } catch (SystemException unmappable) {
            System.getLogger("io.jmpi.sm")
                    .log(System.Logger.Level.DEBUG, "A peer's window cannot be mapped: " + unmappable.getMessage());
            return null;
        }
    }

    @Override
    public boolean hasEnded() {
        return onThisHost && target.hasEnded();
    }

    @Override
    public boolean tryDisconnect(String why, boolean hasClosed) {
        cause = why;
        return target.tryDisconnect();
    }

    /** Fails an access that the target has refused to let in. */
    void explainRefusal(Completion completion) {
        if (target.isDisconnected()) {
            completion.failed(CompletionStatus.PEER_FAILED, cause);
        } else if (target.hasBarredThisRank()) {
            completion.failed(CompletionStatus.PEER_FAILED, "the target has given up on this rank");
        } else {
            completion.failed(CompletionStatus.TRANSFER_FAILED, "the target no longer exposes this memory");
        }
    }

    private @Nullable RemoteMemory fastestWayTo(SmRemoteKey key) {
        if (key.owner() == btl.endpoint.address.id()) {
            return new MappedMemory(this, key, key.address());
        }
        if (target.canMap() && key.isInHeap()) {
            return new MappedMemory(this, key, target.map(key.heapOffset(), key.length()));
        }
        if (target.canMap() && target.address.segment().isOfThisProcess()) {
            return new MappedMemory(this, key, key.address());
        }
        boolean copies = target.canCopyAcross() && (key.length() == 0 || target.canRead(key.address()));
        return copies ? new CmaMemory(this, key) : null;
    }
}
