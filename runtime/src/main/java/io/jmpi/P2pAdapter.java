package io.jmpi;

import io.jmpi.mtl.SendMode;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.RankContext;
import io.jmpi.runtime.comm.Revocation;
import io.jmpi.runtime.p2p.P2pModule;
import io.jmpi.sys.DontInline;

/** Builds the API's statuses and requests for one communicator's messages. */
final class P2pAdapter extends P2pModule<Datatype, Status> {
    /** Returned again while messages look alike, to save an allocation. It is immutable, so threads may race on it. */
    private Status lastStatus = Status.EMPTY;

    P2pAdapter(RankContext rank, CommContext comm, Revocation revocation) {
        super(rank, comm, revocation, Status.FROM_NOBODY, Status.CANCELLED);
    }

    @Override
    protected Status status(int source, int tag, long byteSize, Datatype datatype) {
        Status status = lastStatus;
        if (!status.describes(source, tag, byteSize, datatype)) {
            status = new Status(source, tag, byteSize, datatype, false);
            lastStatus = status;
        }
        return status;
    }

    @DontInline
    Request isend(MpiBuffer buffer, int dest, int tag, SendMode mode) {
        try {
            return new Request(this, buffer, true, tag, startSend(buffer.ref, dest, tag, mode));
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    @DontInline
    Request ireceive(MpiBuffer buffer, int source, int tag) {
        try {
            return new Request(this, buffer, false, tag, startReceive(buffer.ref, source, tag));
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    PersistentRequest prepareSend(MpiBuffer buffer, int dest, int tag, SendMode mode) {
        checkSend(buffer.ref, dest, tag);
        return new PersistentRequest(this, buffer, true, tag, () -> startSend(buffer.ref, dest, tag, mode));
    }
}
