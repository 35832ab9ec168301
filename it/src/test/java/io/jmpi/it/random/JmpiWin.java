package io.jmpi.it.random;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Window;
import io.jmpi.it.random.Comm.Envelope;
import io.jmpi.it.random.Comm.Pending;
import io.jmpi.it.random.Step.Access;
import io.jmpi.it.random.Step.Flavor;
import io.jmpi.it.random.Step.Sync;

/** Makes a program's calls on a window through {@code io.jmpi}. */
final class JmpiWin implements Comm.Win {
    private final Communicator comm;
    private final Flavor flavor;
    private final Element element;
    private final MpiBuffer memory;
    private final Window window;

    /** Where each rank's memory starts in a dynamic window. */
    private final long[] bases;

    JmpiWin(Communicator comm, Flavor flavor, Storage storage) {
        this.comm = comm;
        this.flavor = flavor;
        this.element = storage.spec.element();
        this.memory = JmpiTypes.view(storage);
        this.bases = new long[comm.size()];
        this.window = switch (flavor) {
            case CREATE -> Window.create(comm, memory);
            case ALLOCATE -> Window.allocate(comm, memory.datatype(), memory.count());
            case DYNAMIC -> Window.createDynamic(comm);
        };
        if (flavor == Flavor.ALLOCATE) {
            memory.copyTo(window.buffer());
            window.fence();
        } else if (flavor == Flavor.DYNAMIC) {
            comm.allGather(MpiBuffer.of(new long[] {window.attach(memory)}), MpiBuffer.of(bases));
        }
    }

    @Override
    public void begin(Sync sync, int target) {
        switch (sync) {
            case FENCE -> window.fence();
            case LOCK -> window.lock(target);
            case LOCK_SHARED -> window.lockShared(target);
            case LOCK_ALL -> window.lockAll();
        }
    }

    @Override
    public void end(Sync sync, int target) {
        switch (sync) {
            case FENCE -> window.fence();
            case LOCK, LOCK_SHARED -> window.unlock(target);
            case LOCK_ALL -> window.unlockAll();
        }
    }

    @Override
    public Pending access(Access access, Storage data, Storage expected, Storage result) {
        MpiBuffer out = JmpiTypes.view(data);
        MpiBuffer in = JmpiTypes.view(result);
        int target = access.target();
        long offset =
                flavor == Flavor.DYNAMIC ? bases[target] + (long) access.offset() * element.bytes : access.offset();
        Datatype layout = JmpiTypes.of(element, access.layout());
        Op op = JmpiTypes.of(access.operator(), data.spec, false);
        if (access.request()) {
            return new JmpiComm.Started(
                    switch (access.kind()) {
                        case PUT -> window.rput(out, target, offset, layout);
                        case GET -> window.rget(in, target, offset, layout);
                        case ACCUMULATE -> window.raccumulate(out, target, offset, layout, op);
                        default -> window.rgetAccumulate(out, in, target, offset, layout, op);
                    });
        }
        switch (access.kind()) {
            case PUT -> window.put(out, target, offset, layout);
            case GET -> window.get(in, target, offset, layout);
            case ACCUMULATE -> window.accumulate(out, target, offset, layout, op);
            case GET_ACCUMULATE -> window.getAccumulate(out, in, target, offset, layout, op);
            case FETCH_AND_OP -> window.fetchAndOp(out, in, target, offset, op);
            case COMPARE_AND_SWAP -> window.compareAndSwap(out, JmpiTypes.view(expected), in, target, offset);
        }
        return timeout -> {
            if (timeout == null) {
                window.flush(target);
            } else {
                window.flush(target, timeout);
            }
            return Envelope.NONE;
        };
    }

    @Override
    public void free() {
        if (flavor == Flavor.ALLOCATE) {
            window.fence();
            window.buffer().copyTo(memory);
        }
        window.close();
    }
}
