package io.jmpi.compat.comm;

import static io.jmpi.compat.base.ErrorClass.ERR_DISP;
import static io.jmpi.compat.base.ErrorClass.ERR_TRUNCATE;
import static io.jmpi.compat.base.ErrorClass.ERR_TYPE;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Window;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.data.BufferViewCache;
import io.jmpi.compat.data.Prefixes;
import io.jmpi.compat.data.TypeGeometry;
import io.jmpi.compat.data.TypedBuffer;
import io.jmpi.compat.data.WindowContents;
import java.util.Arrays;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A window of bytes, with the unit in which each rank's displacements count. Thread-safe. */
public final class WinHandle {
    /** These only copy bits, and so work in any byte order, as a put does. */
    private static final Set<Op> COPYING_OPERATORS = Set.of(Op.REPLACE, Op.NO_OP);

    public final CommHandle comm;
    public final Window window;
    private final long[] units;
    private final WindowContents[] contents;

    /** The elements that an access reaches in the window of a rank. */
    public record TargetBuffer(int rank, int displacement, int count, TypeGeometry type) {}

    /** Collective. The window gets a communicator of its own, since MPI does not order its calls among another's. */
    public WinHandle(CommHandle parent, long unit, WindowContents own, Function<Communicator, Window> making) {
        if (unit < 1) {
            throw ERR_DISP.error("a displacement unit of " + unit + " bytes is not positive; give 1 or more");
        }
        this.comm = parent.sibling(parent.communicator.dup());
        try {
            long[] all = new long[2 * comm.size()];
            comm.communicator.allGather(MpiBuffer.of(new long[] {unit, own.encode()}), MpiBuffer.of(all));
            this.units = new long[comm.size()];
            this.contents = new WindowContents[comm.size()];
            Arrays.setAll(units, rank -> all[2 * rank]);
            Arrays.setAll(contents, rank -> WindowContents.decode(all[2 * rank + 1]));
            this.window = making.apply(comm.communicator);
        } catch (RuntimeException e) {
            comm.free();
            throw e;
        }
    }

    public long unit() {
        return units[comm.rank()];
    }

    /** Only the nonblocking form of an access has a request. The other form completes with its epoch. */
    public Pending put(TypedBuffer origin, TargetBuffer target, Mode mode) {
        if (movesNothing(target)) {
            return Pending.DONE;
        }
        MpiBuffer source = origin.bytes();
        checkFit(source.byteSize(), target.type.lengthOf(target.count), "target");
        if (source.byteSize() == 0) {
            return Pending.DONE;
        }
        Datatype layout = Prefixes.leading(target.type.carrier(), source.byteSize());
        long offset = offsetOf(target);
        return mode.pick(
                () -> window.put(source, target.rank, offset, layout),
                () -> window.rput(source, target.rank, offset, layout));
    }

    public Pending get(TypedBuffer origin, TargetBuffer target, Mode mode) {
        if (movesNothing(target)) {
            return Pending.DONE;
        }
        long length = target.type.lengthOf(target.count);
        checkFit(length, origin.length(), "buffer");
        // As with a receive, the count may overstate the buffer, and the data may end inside an element.
        MpiBuffer room = BufferViewCache.room(origin.buffer(), origin.count(), origin.type());
        MpiBuffer result = BufferViewCache.firstBytes(room.byteSize() < length ? origin.bytes() : room, length);
        Datatype layout = target.type.carrier();
        long offset = offsetOf(target);
        return mode.pick(
                () -> window.get(result, target.rank, offset, layout),
                () -> window.rget(result, target.rank, offset, layout));
    }

    public Pending accumulate(TypedBuffer origin, TargetBuffer target, Op op, Mode mode) {
        if (movesNothing(target) || op.equals(Op.NO_OP)) {
            return Pending.DONE;
        }
        checkFit(origin.length(), target.type.lengthOf(target.count), "target");
        MpiBuffer operands = numbers(origin, op);
        if (operands.byteSize() == 0) {
            return Pending.DONE;
        }
        Datatype layout = Prefixes.leading(numbersAt(target, op), operands.byteSize());
        long offset = offsetOf(target);
        return mode.pick(
                () -> window.accumulate(operands, target.rank, offset, layout, op),
                () -> window.raccumulate(operands, target.rank, offset, layout, op));
    }

    public Pending getAccumulate(TypedBuffer origin, TypedBuffer result, TargetBuffer target, Op op, Mode mode) {
        if (movesNothing(target)) {
            return Pending.DONE;
        }
        checkFit(target.type.lengthOf(target.count), result.length(), "buffer");
        Datatype layout = numbersAt(target, op);
        long length = layout.byteSize() * target.count;
        Datatype filled = Prefixes.leading(numbersOf(result.type()), length);
        MpiBuffer before = view(result.buffer(), length / filled.byteSize(), filled, op);
        MpiBuffer operands = op.equals(Op.NO_OP) ? before : numbers(origin, op);
        long offset = offsetOf(target);
        return mode.pick(
                () -> window.getAccumulate(operands, before, target.rank, offset, layout, op),
                () -> window.rgetAccumulate(operands, before, target.rank, offset, layout, op));
    }

    public void compareAndSwap(TypedBuffer replacement, TypedBuffer expected, TypedBuffer result, TargetBuffer target) {
        if (!movesNothing(target)) {
            window.compareAndSwap(
                    numbers(replacement, Op.REPLACE),
                    numbers(expected, Op.REPLACE),
                    numbers(result, Op.REPLACE),
                    target.rank,
                    offsetOf(target));
        }
    }

    /** Collective. */
    public void free() {
        try {
            window.close();
        } finally {
            comm.free();
        }
    }

    private boolean movesNothing(TargetBuffer target) {
        return comm.destination(target.rank) == Communicator.PROC_NULL || target.type.lengthOf(target.count) == 0;
    }

    /** Checks that the target takes the access, and returns where it starts, in bytes. */
    private long offsetOf(TargetBuffer target) {
        if (target.displacement < 0) {
            throw ERR_DISP.error("displacement " + target.displacement + " lies before the window; give 0 or more");
        }
        contents[target.rank].checkType(target.rank, target.type);
        return target.displacement * units[target.rank];
    }

    private static void checkFit(long length, long room, String where) {
        if (length > room) {
            throw ERR_TRUNCATE.error("an access of " + length + " bytes has room for " + room + " at its " + where
                    + "; give both sides the same length");
        }
    }

    private static MpiBuffer numbers(TypedBuffer buffer, Op op) {
        return view(buffer.buffer(), MpiError.checkCount(buffer.count()), numbersOf(buffer.type()), op);
    }

    private static MpiBuffer view(@Nullable Object buffer, long count, Datatype type, Op op) {
        return COPYING_OPERATORS.contains(op)
                ? BufferViewCache.bits(buffer, count, type)
                : BufferViewCache.values(buffer, count, type);
    }

    private Datatype numbersAt(TargetBuffer target, Op op) {
        Datatype numbers = numbersOf(target.type);
        if (!COPYING_OPERATORS.contains(op)) {
            contents[target.rank].checkArithmetic(target.rank, target.type, op);
        }
        return numbers;
    }

    private static Datatype numbersOf(TypeGeometry type) {
        if (type.primitive() == null) {
            throw ERR_TYPE.error("an accumulation cannot mix basic types; update each by itself");
        }
        return type.values();
    }
}
