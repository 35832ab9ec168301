package io.jmpi;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.runtime.datatype.Layout;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.datatype.TypeMap;
import io.jmpi.runtime.trace.Recorder;
import io.jmpi.runtime.window.Bytes;
import io.jmpi.runtime.window.Origin;
import io.jmpi.runtime.window.RmaOp;
import io.jmpi.runtime.window.WindowCore;
import io.jmpi.runtime.window.WindowRequest;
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
        if (buffer.count() != 1 || buffer.datatype().derived) {
            throw new IllegalArgumentException(call + " takes buffers of one element, not " + buffer.count() + " "
                    + buffer.datatype() + "; pass a slice of a predefined type");
        }
    }

    static void checkHoldable(Datatype type) {
        if (type.derived) {
            throw new IllegalArgumentException("a window cannot hold " + type
                    + "; make it of a predefined type, and give that one to each access as its layout");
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

    void put(MpiBuffer source, int target, long offset, @Nullable Datatype layout, @Nullable WindowRequest request) {
        source.checkReadable();
        start("put", source, target, offset, layout, RmaOp.put(bytesOf(source), source.byteSize()), request);
    }

    void get(MpiBuffer result, int target, long offset, @Nullable Datatype layout, @Nullable WindowRequest request) {
        result.checkWritable();
        start("get", result, target, offset, layout, RmaOp.get(bytesOf(result), result.byteSize()), request);
    }

    void update(
            String call,
            MpiBuffer operands,
            @Nullable MpiBuffer result,
            int target,
            long offset,
            @Nullable Datatype layout,
            Op op,
            @Nullable WindowRequest request) {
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

        RmaOp order = RmaOp.update(
                onlyFetches ? null : bytesOf(operands),
                result == null ? null : bytesOf(result),
                shape.byteSize(),
                op.update(shape.datatype()),
                shape.datatype().primitive);
        start(call, shape, target, offset, layout, order, request);
    }

    void swap(MpiBuffer replacement, MpiBuffer expected, MpiBuffer result, int target, long offset) {
        String call = "compareAndSwap";
        checkSingle(call, result);
        if (result.datatype().primitive.form != Primitive.Form.SCALAR) {
            throw new IllegalArgumentException(
                    call + " takes single numbers, not " + result.datatype() + "; use a lock, get and put");
        }
        checkAlike(call, replacement, result);
        checkAlike(call, expected, result);
        replacement.checkReadable();
        expected.checkReadable();
        result.checkWritable();
        RmaOp order;
        try {
            order = RmaOp.swap(bytesOf(expected), bytesOf(replacement), bytesOf(result), result.datatype().primitive);
        } catch (AcceleratorException e) {
            throw Device.failure(e);
        } catch (IllegalStateException gone) {
            throw new MpiException(call + " failed: " + gone.getMessage(), gone);
        }
        start(call, result, target, offset, null, order, null);
    }

    private void start(
            String call,
            MpiBuffer local,
            int target,
            long offset,
            @Nullable Datatype layout,
            RmaOp order,
            @Nullable WindowRequest request) {
        if (!isRank(target)) {
            return;
        }
        Datatype theirs = datatypeOf(target);
        Datatype ours = local.datatype();
        if (!suits(ours, theirs, order)) {
            throw new IllegalArgumentException(call + " has a buffer of " + ours + ", but the window of rank " + target
                    + " holds " + theirs + "; use that type");
        }
        long length = core.isDynamic() ? Long.MAX_VALUE : core.lengthOf(target);
        long width = theirs.byteSize();
        TypeMap runs = layout == null ? null : runsOf(call, local, layout, theirs, order);
        long reach = runs == null ? order.length() : runs.reach().end();
        if (offset < 0
                || offset > length / width
                || reach > length - offset * width
                || (runs != null && runs.reach().start() < -offset * width)) {
            throw new IndexOutOfBoundsException(call + " of " + local.count() + " " + ours
                    + (layout == null ? "" : " as " + layout) + " at offset " + offset
                    + " does not fit the window of rank " + target
                    + (core.isDynamic()
                            ? "; use an address from its attach"
                            : ", which holds " + length / width + " " + theirs));
        }
        try {
            Recorder recorder = communicator.calls.recorder;
            if (recorder == null) {
                access(call, target, offset * width, runs, order, request);
            } else {
                recorder.run(
                        communicator.calls.activity(call, CollArgs.amountOf(local) + " at rank " + target),
                        () -> access(call, target, offset * width, runs, order, request));
            }
        } catch (Error e) {
            throw communicator.owner.engine().stopAfter(e);
        }
    }

    private void access(
            String call,
            int target,
            long address,
            @Nullable TypeMap runs,
            RmaOp order,
            @Nullable WindowRequest request) {
        if (runs == null || order.length() == 0) {
            origin.access(call, target, address, order, request);
        } else {
            startRuns(call, target, address, runs.layout(), order, request);
        }
    }

    /** Each contiguous run at the target is an access of its own. */
    private void startRuns(
            String call, int target, long address, Layout runs, RmaOp order, @Nullable WindowRequest request) {
        if (request != null) {
            long[] count = {0};
            runs.walk(0, 0, runs.size(), 0, (_, _, _) -> count[0]++);
            request.divide(count[0]);
        }
        try {
            runs.walk(
                    address,
                    0,
                    runs.size(),
                    0,
                    (at, packed, length) -> origin.access(
                            call, target, at, order.part(packed, length), request == null ? null : request.part()));
        } catch (RuntimeException e) {
            origin.settle(target);
            throw e;
        }
    }

    private static TypeMap runsOf(String call, MpiBuffer local, Datatype layout, Datatype theirs, RmaOp order) {
        boolean sameValues = order.isUpdate()
                ? layout.map.primitive() == local.datatype().primitive
                : layout.primitive.matches(local.datatype().primitive);
        if (!sameValues
                || !suits(layout, theirs, order)
                || layout.byteSize() == 0
                || local.byteSize() % layout.byteSize() != 0) {
            throw new IllegalArgumentException(call + " cannot lay " + local.count() + " " + local.datatype()
                    + " out as " + layout + " in a window of " + theirs
                    + "; give a buffer of whole elements of the layout, and all three the same values");
        }
        return TypeChecks.elementsOf(layout, local.byteSize() / layout.byteSize());
    }

    /** Bytes added to the halves of a float would be garbage, so only a window of bytes takes any update. */
    private static boolean suits(Datatype ours, Datatype theirs, RmaOp order) {
        return ours.primitive == theirs.primitive
                || theirs.primitive == Primitive.BYTE
                || (ours.primitive == Primitive.BYTE && !order.isUpdate());
    }

    private static void checkAlike(String call, MpiBuffer one, MpiBuffer result) {
        if (one.datatype().map.primitive() != result.datatype().map.primitive()
                || one.byteSize() != result.byteSize()) {
            throw new IllegalArgumentException(
                    call + " cannot pair " + one.count() + " " + one.datatype() + " with a result of " + result.count()
                            + " " + result.datatype() + "; give buffers of one type and count");
        }
    }
}
