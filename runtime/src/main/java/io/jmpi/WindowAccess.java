package io.jmpi;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.mtl.OneSided;
import io.jmpi.runtime.window.Bytes;
import io.jmpi.runtime.window.Order;
import io.jmpi.runtime.window.Origin;
import io.jmpi.runtime.window.WindowCore;
import org.jspecify.annotations.Nullable;

/** Checks the arguments of a window's accesses, and turns them into orders in bytes. */
final class WindowAccess {
    private final Communicator communicator;
    private final WindowCore core;
    private final Origin origin;

    WindowAccess(Communicator communicator, WindowCore core, Origin origin) {
        this.communicator = communicator;
        this.core = core;
        this.origin = origin;
    }

    static Bytes bytesOf(MpiBuffer buffer) {
        return new Bytes(buffer.memory, buffer.offset);
    }

    static void checkSingle(String call, MpiBuffer buffer) {
        if (buffer.count() != 1) {
            throw new IllegalArgumentException(
                    call + " takes buffers of one element, not " + buffer.count() + "; pass a slice");
        }
    }

    Datatype datatypeOf(int rank) {
        return Datatype.withId(core.datatypeOf(rank));
    }

    /** False for {@link Communicator#PROC_NULL}. */
    boolean isRank(int target) {
        if (target != Communicator.PROC_NULL) {
            communicator.checkRank("target", target);
        }
        return target != Communicator.PROC_NULL;
    }

    void put(MpiBuffer source, int target, long offset, @Nullable OneSided request) {
        source.checkReadable();
        start("put", source, target, offset, Order.put(bytesOf(source), source.byteSize()), request);
    }

    void get(MpiBuffer result, int target, long offset, @Nullable OneSided request) {
        result.checkWritable();
        start("get", result, target, offset, Order.get(bytesOf(result), result.byteSize()), request);
    }

    void update(
            String call,
            MpiBuffer operands,
            @Nullable MpiBuffer result,
            int target,
            long offset,
            Op op,
            @Nullable OneSided request) {
        boolean onlyFetches = op.equals(Op.NO_OP);
        if (onlyFetches && result == null) {
            throw new IllegalArgumentException("accumulate with NO_OP would do nothing; use getAccumulate to fetch");
        }
        if (!onlyFetches) {
            operands.checkReadable();
        }
        if (result != null) {
            result.checkWritable();
            if (!onlyFetches) {
                checkAlike(call, operands, result);
            }
        }
        MpiBuffer shape = result == null ? operands : result;
        op.checkDefinedOn(shape.datatype());
        Order order = Order.update(
                onlyFetches ? null : bytesOf(operands),
                result == null ? null : bytesOf(result),
                shape.byteSize(),
                op.update,
                shape.datatype().atomic);
        start(call, shape, target, offset, order, request);
    }

    void swap(MpiBuffer replacement, MpiBuffer expected, MpiBuffer result, int target, long offset) {
        String call = "compareAndSwap";
        checkSingle(call, result);
        checkAlike(call, replacement, result);
        checkAlike(call, expected, result);
        replacement.checkReadable();
        expected.checkReadable();
        result.checkWritable();
        Order order;
        try {
            order = Order.swap(bytesOf(expected), bytesOf(replacement), bytesOf(result), result.datatype().atomic);
        } catch (AcceleratorException e) {
            throw Device.failure(e);
        }
        start(call, result, target, offset, order, null);
    }

    private void start(String call, MpiBuffer local, int target, long offset, Order order, @Nullable OneSided request) {
        if (!isRank(target)) {
            return;
        }
        Datatype theirs = datatypeOf(target);
        Datatype ours = local.datatype();
        // Bytes added to the halves of a float would be garbage, so only a window of bytes takes any update.
        boolean raw = theirs.equals(Datatype.BYTE) || (ours.equals(Datatype.BYTE) && !order.isUpdate());
        if (!ours.equals(theirs) && !raw) {
            throw new IllegalArgumentException(call + " has a buffer of " + ours + ", but the window of rank " + target
                    + " holds " + theirs + "; use that type");
        }
        long length = core.isDynamic() ? Long.MAX_VALUE : core.lengthOf(target);
        int width = theirs.byteSize();
        if (offset < 0 || offset > length / width || order.length() > length - offset * width) {
            throw new IndexOutOfBoundsException(call + " of " + local.count() + " " + ours + " at offset " + offset
                    + " does not fit the window of rank " + target
                    + (core.isDynamic()
                            ? "; use an address from its attach"
                            : ", which holds " + length / width + " " + theirs));
        }
        origin.access(call, target, offset * width, order, request);
    }

    private static void checkAlike(String call, MpiBuffer one, MpiBuffer result) {
        if (!one.datatype().equals(result.datatype()) || one.byteSize() != result.byteSize()) {
            throw new IllegalArgumentException(
                    call + " cannot pair " + one.count() + " " + one.datatype() + " with a result of " + result.count()
                            + " " + result.datatype() + "; give buffers of one type and count");
        }
    }
}
