package io.jmpi.btl.ofi;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.rma.RmaAccess;

/** A peer's memory behind a remote key. Every range is checked here, since a provider may abort over a bad one. */
record FabricMemory(OfiRmaPeer peer, RemoteKey key) implements RemoteMemory {
    @Override
    public long length() {
        return key.length();
    }

    @Override
    public boolean isImmediate() {
        return false;
    }

    @Override
    public boolean supports(RmaAccess.Kind kind, ReduceOp op, ElementType type, long offset) {
        boolean takesAtomics = key.inHost() && type.isAligned(key.address() + offset);
        return switch (kind) {
            case PUT -> true;
            case GET -> peer.btl.rma.canRead();
            case UPDATE -> takesAtomics && peer.btl.rma.maxCount(op, type) > 0;
            case SWAP -> takesAtomics && peer.btl.rma.canCompareAndSwap(type);
        };
    }

    @Override
    public void start(RmaAccess access, Completion completion) {
        check(access);
        peer.start(new RmaOperation(access, key, completion));
    }
}
