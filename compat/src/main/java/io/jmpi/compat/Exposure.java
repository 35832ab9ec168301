package io.jmpi.compat;

import static mpi.MPI.ERR_DISP;
import static mpi.MPI.ERR_TRUNCATE;
import static mpi.MPI.ERR_TYPE;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Request;
import io.jmpi.Window;
import io.jmpi.compat.comm.Link;
import io.jmpi.compat.comm.Pending;
import io.jmpi.compat.data.Region;
import io.jmpi.compat.data.Shape;
import io.jmpi.compat.data.Views;
import io.jmpi.runtime.type.Primitive;
import java.util.function.Function;
import java.util.function.Supplier;

/** A window of bytes, with the unit in which each rank's displacements count. Thread-safe. */
public final class Exposure {
    private final Link link;
    private final Window window;
    private final long[] units;

    /** Elements at a target. */
    public record Target(int rank, int displacement, int count, Shape type) {}

    /** Collective. The window gets a communicator of its own, since MPI does not order its calls among another's. */
    public Exposure(Link parent, long unit, Function<Communicator, Window> making) {
        if (unit < 1) {
            throw new Fault(ERR_DISP, "a displacement unit of " + unit + " bytes is not positive; give 1 or more");
        }
        this.link = parent.sibling(parent.communicator().dup());
        try {
            this.units = new long[link.size()];
            link.communicator().allGather(MpiBuffer.of(new long[] {unit}), MpiBuffer.of(units));
            this.window = making.apply(link.communicator());
        } catch (RuntimeException e) {
            link.free();
            throw e;
        }
    }

    public Link link() {
        return link;
    }

    public Window window() {
        return window;
    }

    public long unit() {
        return units[link.rank()];
    }

    /** Each access returns a request to wait for only if it is to be {@code tracked}. */
    public Pending put(Region origin, Target target, boolean tracked) {
        if (isNobody(target)) {
            return Pending.DONE;
        }
        MpiBuffer source = origin.bytes();
        checkFit(source.byteSize(), lengthOf(target), "target");
        Datatype layout = target.type.carrier();
        long offset = offsetOf(target);
        return start(
                tracked,
                () -> window.put(source, target.rank, offset, layout),
                () -> window.rput(source, target.rank, offset, layout));
    }

    public Pending get(Region origin, Target target, boolean tracked) {
        if (isNobody(target)) {
            return Pending.DONE;
        }
        MpiBuffer result = trimmed(origin, lengthOf(target)).bytes();
        Datatype layout = target.type.carrier();
        long offset = offsetOf(target);
        return start(
                tracked,
                () -> window.get(result, target.rank, offset, layout),
                () -> window.rget(result, target.rank, offset, layout));
    }

    public Pending accumulate(Region origin, Target target, Op op, boolean tracked) {
        if (isNobody(target) || op.equals(Op.NO_OP)) {
            return Pending.DONE;
        }
        checkFit(origin.length(), lengthOf(target), "target");
        MpiBuffer operands = numbers(origin, op);
        Datatype layout = numbersOf(target.type, op);
        long offset = offsetOf(target);
        return start(
                tracked,
                () -> window.accumulate(operands, target.rank, offset, layout, op),
                () -> window.raccumulate(operands, target.rank, offset, layout, op));
    }

    public Pending getAccumulate(Region origin, Region result, Target target, Op op, boolean tracked) {
        if (isNobody(target)) {
            return Pending.DONE;
        }
        MpiBuffer before = numbers(trimmed(result, lengthOf(target)), op);
        MpiBuffer operands = op.equals(Op.NO_OP) ? before : numbers(origin, op);
        Datatype layout = numbersOf(target.type, op);
        long offset = offsetOf(target);
        return start(
                tracked,
                () -> window.getAccumulate(operands, before, target.rank, offset, layout, op),
                () -> window.rgetAccumulate(operands, before, target.rank, offset, layout, op));
    }

    public void compareAndSwap(Region replacement, Region expected, Region result, Target target) {
        if (!isNobody(target)) {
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
            link.free();
        }
    }

    private boolean isNobody(Target target) {
        return link.destination(target.rank) == Communicator.PROC_NULL || lengthOf(target) == 0;
    }

    private long offsetOf(Target target) {
        if (target.displacement < 0) {
            throw new Fault(
                    ERR_DISP, "displacement " + target.displacement + " lies before the window; give 0 or more");
        }
        return target.displacement * units[target.rank];
    }

    private static Pending start(boolean tracked, Runnable plain, Supplier<Request> withRequest) {
        if (tracked) {
            return Pending.of(withRequest.get());
        }
        plain.run();
        return Pending.DONE;
    }

    private static long lengthOf(Target target) {
        return Math.multiplyExact(target.type.size(), Fault.checkCount(target.count));
    }

    /** As with a receive, there may be more room than data. */
    private static Region trimmed(Region room, long length) {
        checkFit(length, room.length(), "buffer");
        if (length % room.type().size() != 0) {
            throw Fault.unsupported(
                    "an access that ends inside an element of its buffer's datatype",
                    "give both sides the same length");
        }
        return new Region(room.buffer(), (int) (length / room.type().size()), room.type());
    }

    private static void checkFit(long length, long room, String where) {
        if (length > room) {
            throw new Fault(
                    ERR_TRUNCATE,
                    "an access of " + length + " bytes has room for " + room + " at its " + where
                            + "; give both sides the same length");
        }
    }

    private static MpiBuffer numbers(Region region, Op op) {
        return Views.values(region.buffer(), Fault.checkCount(region.count()), numbersOf(region.type(), op));
    }

    /** The runtime updates single numbers. Only a product mixes the two parts of a complex one. */
    private static Datatype numbersOf(Shape type, Op op) {
        Primitive primitive = type.primitive();
        if (primitive == null) {
            throw new Fault(ERR_TYPE, "an accumulation cannot mix basic types; update each by itself");
        }
        if (primitive.form == Primitive.Form.SCALAR) {
            return type.values();
        }
        if (primitive.form == Primitive.Form.COMPLEX && !op.equals(Op.PROD)) {
            return type.relabelled(primitive == Primitive.FLOAT_COMPLEX ? Primitive.FLOAT : Primitive.DOUBLE);
        }
        throw Fault.unsupported(op + " on " + primitive + " in a window", "use a lock, get and put");
    }
}
