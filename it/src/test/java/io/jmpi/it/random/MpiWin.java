package io.jmpi.it.random;

import io.jmpi.MpiBuffer;
import io.jmpi.it.random.Comm.Envelope;
import io.jmpi.it.random.Comm.Pending;
import io.jmpi.it.random.Step.Access;
import io.jmpi.it.random.Step.Flavor;
import io.jmpi.it.random.Step.Sync;
import java.nio.Buffer;
import mpi.Datatype;
import mpi.Interop;
import mpi.Intracomm;
import mpi.MPI;
import mpi.Op;
import mpi.Win;

/** Makes a program's calls on a window through the package {@code mpi}. */
final class MpiWin implements Comm.Win {
    private final Flavor flavor;
    private final Element element;
    private final MpiBuffer memory;
    private final Win win;

    /** Where each rank's memory starts in a dynamic window. */
    private final int[] bases;

    MpiWin(Intracomm comm, Flavor flavor, Storage storage) {
        this.flavor = flavor;
        this.element = storage.spec.element();
        this.memory = JmpiTypes.view(storage);
        this.bases = new int[comm.getSize()];
        Buffer base = storage.nio();
        int size = storage.spec.count();
        this.win = switch (flavor) {
            case CREATE -> new Win(base, size, 1, MPI.INFO_NULL, comm);
            case ALLOCATE -> new Win(size, 1, MPI.INFO_NULL, comm, base, Win.FLAVOR_PRIVATE);
            case DYNAMIC -> new Win(MPI.INFO_NULL, comm);
        };
        win.setErrhandler(MPI.ERRORS_RETURN);
        if (flavor == Flavor.ALLOCATE) {
            memory.copyTo(Interop.window(win).buffer());
            win.fence(0);
        } else if (flavor == Flavor.DYNAMIC) {
            win.attach(base, size);
            comm.allGather(new int[] {Interop.displacement(win, base)}, 1, MPI.INT, bases, 1, MPI.INT);
        }
    }

    @Override
    public void begin(Sync sync, int target) {
        switch (sync) {
            case FENCE -> win.fence(0);
            case LOCK -> win.lock(MPI.LOCK_EXCLUSIVE, target, 0);
            case LOCK_SHARED -> win.lock(MPI.LOCK_SHARED, target, 0);
            case LOCK_ALL -> win.lockAll(0);
        }
    }

    @Override
    public void end(Sync sync, int target) {
        switch (sync) {
            case FENCE -> win.fence(0);
            case LOCK, LOCK_SHARED -> win.unlock(target);
            case LOCK_ALL -> win.unlockAll();
        }
    }

    @Override
    public Pending access(Access access, Storage data, Storage expected, Storage result) {
        Buffer out = data.nio();
        Buffer in = result.nio();
        int outCount = MpiTypes.countOf(data);
        int inCount = MpiTypes.countOf(result);
        Datatype outType = MpiTypes.of(data);
        Datatype inType = MpiTypes.of(result);
        int target = access.target();
        int at = flavor == Flavor.DYNAMIC ? bases[target] + access.offset() * element.bytes : access.offset();
        int count = access.layout().scale(data.spec.count());
        Datatype type = MpiTypes.of(element, access.layout());
        Op op = MpiTypes.of(access.operator(), data.spec, false);
        if (access.request()) {
            return new MpiComm.Started(
                    switch (access.kind()) {
                        case PUT -> win.rPut(out, outCount, outType, target, at, count, type);
                        case GET -> win.rGet(in, inCount, inType, target, at, count, type);
                        case ACCUMULATE -> win.rAccumulate(out, outCount, outType, target, at, count, type, op);
                        default ->
                            win.rGetAccumulate(
                                    out, outCount, outType, in, inCount, inType, target, at, count, type, op);
                    });
        }
        switch (access.kind()) {
            case PUT -> win.put(out, outCount, outType, target, at, count, type);
            case GET -> win.get(in, inCount, inType, target, at, count, type);
            case ACCUMULATE -> win.accumulate(out, outCount, outType, target, at, count, type, op);
            case GET_ACCUMULATE ->
                win.getAccumulate(out, outCount, outType, in, inCount, inType, target, at, count, type, op);
            case FETCH_AND_OP -> win.fetchAndOp(out, in, type, target, at, op);
            case COMPARE_AND_SWAP -> win.compareAndSwap(out, expected.nio(), in, type, target, at);
        }
        return _ -> {
            win.flush(target);
            return Envelope.NONE;
        };
    }

    @Override
    public void free() {
        if (flavor == Flavor.ALLOCATE) {
            win.fence(0);
            Interop.window(win).buffer().copyTo(memory);
        }
        win.free();
    }
}
