package io.jmpi;

import io.jmpi.mtl.Operation;
import io.jmpi.runtime.bridge.ApiBridge;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.TypeMap;
import io.jmpi.runtime.op.TypedOp;
import io.jmpi.runtime.rank.Rank;
import io.jmpi.runtime.window.WindowCore;
import org.jspecify.annotations.Nullable;

/** The one {@link ApiBridge}. */
final class ApiBridgeImpl extends ApiBridge<MpiBuffer, Datatype, Op, Communicator, Request, Window> {
    @Override
    public BufferRef refOf(MpiBuffer buffer) {
        return buffer.ref;
    }

    @Override
    public MpiBuffer withoutStream(MpiBuffer buffer) {
        return buffer.withoutStream();
    }

    @Override
    public TypeMap mapOf(Datatype type) {
        return type.named.map;
    }

    @Override
    public TypedOp typedOp(Op op, Datatype type) {
        return op.arithmetic(type);
    }

    @Override
    public Rank rankOf(Communicator communicator) {
        return communicator.owner;
    }

    @Override
    public P2pAdapter p2pOf(Communicator communicator) {
        return communicator.calls;
    }

    @Override
    public CollModule collOf(Communicator communicator) {
        return communicator.coll;
    }

    @Override
    public P2pAdapter p2pOfRequest(Request request) {
        return request.calls;
    }

    @Override
    public @Nullable Operation operationOf(Request request) {
        return request.operation();
    }

    @Override
    public WindowCore coreOf(Window window) {
        return window.core;
    }

    @Override
    public void detach(Request request) {
        request.detach();
    }

    @Override
    public Datatype newDatatype(String name, TypeMap map) {
        return Datatype.derive(name, () -> map);
    }

    @Override
    public Communicator newCommunicator(Rank rank, CommContext context) {
        return new Communicator(rank, context, false);
    }

    @Override
    public Request newRequest(Communicator communicator, MpiBuffer message, int tag) {
        return new Request(communicator.calls, message, true, tag, null);
    }
}
