package io.jmpi.runtime.window;

import io.jmpi.MpiException;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.mtl.Gate;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.DeviceStream;
import io.jmpi.runtime.datatype.NamedType;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.datatype.TypeMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks the arguments of a window's accesses, and turns them into {@link RmaOp}s on runs of bytes. */
public final class Accesses {
    private final WindowCore window;

    /**
     * Where an access goes, and the request that reports its end.
     *
     * @param rank a valid rank of the window, or {@link RankMap#PROC_NULL}
     * @param offset in elements of the target's type
     * @param layout where the values lie at the target; null if they are consecutive
     * @param request null if the access ends in a flush
     */
    public record Destination(
            int rank,
            long offset,
            @Nullable NamedType layout,
            @Nullable WindowRequest request) {}

    Accesses(WindowCore window) {
        this.window = window;
    }

    public static void checkSingle(String call, BufferRef buffer) {
        if (buffer.count != 1 || buffer.type.derived) {
            throw new IllegalArgumentException(
                    call + " takes buffers of one element, not " + buffer + "; pass a slice of a predefined type");
        }
    }

    public void put(BufferRef source, Destination to) {
        source.checkReadable();
        start("put", source, to, RmaOp.put(source));
    }

    public void get(BufferRef result, Destination to) {
        result.checkWritable();
        start("get", result, to, RmaOp.get(result));
    }

    /** The operator must be defined on the type of the result, or if there is none, on that of the operands. */
    public void update(String call, BufferRef operands, @Nullable BufferRef result, ReduceOp op, Destination to) {
        boolean onlyFetches = op == ReduceOp.NO_OP;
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
        start(call, result == null ? operands : result, to, RmaOp.update(onlyFetches ? null : operands, result, op));
    }

    public void swap(BufferRef replacement, BufferRef expected, BufferRef result, Destination to) {
        String call = "compareAndSwap";
        checkSingle(call, result);
        if (result.type.primitive.form != Primitive.Form.SCALAR) {
            throw new IllegalArgumentException(
                    call + " takes single numbers, not " + result.type + "; use a lock, get and put");
        }
        checkAlike(call, replacement, result);
        checkAlike(call, expected, result);
        replacement.checkReadable();
        expected.checkReadable();
        result.checkWritable();
        start(call, result, to, RmaOp.swap(result), List.of(expected, replacement));
    }

    private void start(String call, BufferRef local, Destination to, RmaOp op) {
        start(call, local, to, op, List.of());
    }

    /** {@code operands} are the two of a swap, and otherwise none. */
    private void start(String call, BufferRef local, Destination to, RmaOp op, List<BufferRef> operands) {
        if (to.rank == RankMap.PROC_NULL) {
            return;
        }
        Target target = window.targets.get(to.rank);
        if (!suits(local.type, target.type, op)) {
            throw new IllegalArgumentException(call + " has a buffer of " + local.type + ", but the window of rank "
                    + to.rank + " holds " + target.type + "; use that type");
        }
        long length = window.isDynamic() ? Long.MAX_VALUE : target.length;
        long width = target.type.byteSize;
        long address = to.offset * width;
        TypeMap runs = to.layout == null ? null : runsOf(call, local, to.layout, target.type, op);
        if (to.offset < 0
                || to.offset > length / width
                || (runs == null ? op.length() : runs.reach().end()) > length - address
                || (runs != null && runs.reach().start() < -address)) {
            throw new IndexOutOfBoundsException(call + " of " + local + (to.layout == null ? "" : " as " + to.layout)
                    + " at offset " + to.offset + " does not fit the window of rank " + to.rank
                    + (window.isDynamic()
                            ? "; use an address from its attach"
                            : ", which holds " + length / width + " " + target.type));
        }
        try {
            boolean mustFollow = hasStream(op.source())
                    || hasStream(op.result())
                    || (!operands.isEmpty() && (hasStream(operands.getFirst()) || hasStream(operands.getLast())))
                    || (op.isUpdate() && target.heldUpdates.get() > 0);
            if (mustFollow && tryHold(call, target, address, runs, op, operands, to.request)) {
                return;
            }
            RmaRequest access = new RmaRequest(window, call, target, address, complete(call, op, operands), to.request);
            if (window.service.rank.recorder() == null) {
                access.start(runs);
            } else {
                window.waiter.record(call, () -> local + " at rank " + to.rank, () -> access.start(runs));
            }
        } catch (Error e) {
            throw window.engine.stopAfter(e);
        }
    }

    /**
     * Has an access start after the work on its streams, and after the held updates of its target if it is an update.
     * Returns false if those have ended, so that the caller has to start it.
     */
    private boolean tryHold(
            String call,
            Target target,
            long address,
            @Nullable TypeMap runs,
            RmaOp op,
            List<BufferRef> operands,
            @Nullable WindowRequest request) {
        List<BufferRef> given = buffersOf(op, operands);
        DeviceEvent event = Objects.requireNonNullElse(DeviceStream.markAll(given), DeviceEvent.DONE);
        if (given.stream().anyMatch(buffer -> buffer.confined || !buffer.memory.isCopyable())) {
            // No other thread may touch such a buffer, or it cannot be copied to free it.
            awaitTurn(call, target, op.isUpdate(), event);
            return false;
        }
        BufferRef source = op.source();
        RmaOp kept = source == null ? op : op.with(copyIfReusable(call, source), op.result());
        List<BufferRef> keptOperands =
                operands.stream().map(operand -> copyIfReusable(call, operand)).toList();
        List<BufferRef> used = buffersOf(kept, keptOperands);
        Consumer<WindowRequest> starter =
                started -> new RmaRequest(window, call, target, address, complete(call, kept, keptOperands), started)
                        .startHeld(runs);
        window.waiter.record(
                call,
                () -> given.getLast() + " at rank " + target.rank,
                () -> window.held.add(call, target, op.isUpdate(), request, event, used, starter));
        return true;
    }

    private void awaitTurn(String call, Target target, boolean isUpdate, DeviceEvent event) {
        try (Gate gate = window.engine.streamOrder().watch(event)) {
            Waiter.Transfer turn = new Waiter.Transfer() {
                @Override
                public boolean isDone() {
                    return gate.isDone() && (!isUpdate || target.heldUpdates.get() == 0);
                }

                @Override
                public boolean changesByItself() {
                    return true;
                }
            };
            window.await(turn, call, target, Waiter.FOREVER, 0, window::stopCause);
            AcceleratorException failure = gate.failure();
            if (failure != null) {
                throw BufferRef.driverFailure(failure);
            }
        }
    }

    /** A short source without a stream may be overwritten as soon as the call returns. */
    private static BufferRef copyIfReusable(String call, BufferRef source) {
        return source.stream != null || source.byteSize > RemoteMemory.REUSABLE_LENGTH
                ? source
                : reading(call, () -> BufferRef.of(RmaOp.read(source, source.byteSize)));
    }

    private static RmaOp complete(String call, RmaOp op, List<BufferRef> operands) {
        return operands.isEmpty() ? op : reading(call, () -> op.withOperands(operands.getFirst(), operands.getLast()));
    }

    private static <T> T reading(String call, Supplier<T> read) {
        try {
            return read.get();
        } catch (AcceleratorException e) {
            throw BufferRef.driverFailure(e);
        } catch (IllegalStateException gone) {
            throw new MpiException(call + " failed: " + gone.getMessage(), gone);
        }
    }

    private static List<BufferRef> buffersOf(RmaOp op, List<BufferRef> operands) {
        List<BufferRef> buffers = new ArrayList<>(operands);
        if (op.source() != null) {
            buffers.add(op.source());
        }
        if (op.result() != null) {
            buffers.add(op.result());
        }
        return buffers;
    }

    private static boolean hasStream(@Nullable BufferRef buffer) {
        return buffer != null && buffer.stream != null;
    }

    private static TypeMap runsOf(String call, BufferRef local, NamedType layout, NamedType theirs, RmaOp op) {
        boolean sameValues = op.isUpdate()
                ? layout.map.primitive() == local.type.primitive
                : layout.primitive.matches(local.type.primitive);
        if (!sameValues
                || !suits(layout, theirs, op)
                || layout.byteSize == 0
                || local.byteSize % layout.byteSize != 0) {
            throw new IllegalArgumentException(call + " cannot lay " + local + " out as " + layout + " in a window of "
                    + theirs + "; give a buffer of whole elements of the layout, and all three the same values");
        }
        return layout.times(local.byteSize / layout.byteSize);
    }

    /** A window of bytes takes any type. A buffer of bytes may be put or got, but cannot update wider values. */
    private static boolean suits(NamedType ours, NamedType theirs, RmaOp op) {
        return ours.primitive == theirs.primitive
                || theirs.primitive == Primitive.BYTE
                || (ours.primitive == Primitive.BYTE && !op.isUpdate());
    }

    private static void checkAlike(String call, BufferRef one, BufferRef result) {
        if (one.type.map.primitive() != result.type.map.primitive() || one.byteSize != result.byteSize) {
            throw new IllegalArgumentException(call + " cannot pair " + one + " with a result of " + result
                    + "; give buffers of one type and count");
        }
    }
}
