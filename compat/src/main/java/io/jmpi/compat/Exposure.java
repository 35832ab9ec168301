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
import io.jmpi.runtime.type.Layout;
import io.jmpi.runtime.type.TypeMap;
import java.util.ArrayList;
import java.util.List;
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
        if (source.byteSize() == 0) {
            return Pending.DONE;
        }
        Datatype layout = leading(target.type.carrier(), source.byteSize());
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
        MpiBuffer result = roomFor(target, origin, origin.type().carrier(), lengthOf(target));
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
        MpiBuffer operands = numbers(origin);
        if (operands.byteSize() == 0) {
            return Pending.DONE;
        }
        Datatype layout = leading(numbersOf(target.type), operands.byteSize());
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
        MpiBuffer before = roomFor(
                target, result, numbersOf(result.type()), numbersOf(target.type).byteSize() * target.count);
        MpiBuffer operands = op.equals(Op.NO_OP) ? before : numbers(origin);
        Datatype layout = numbersOf(target.type);
        long offset = offsetOf(target);
        return start(
                tracked,
                () -> window.getAccumulate(operands, before, target.rank, offset, layout, op),
                () -> window.rgetAccumulate(operands, before, target.rank, offset, layout, op));
    }

    public void compareAndSwap(Region replacement, Region expected, Region result, Target target) {
        if (!isNobody(target)) {
            window.compareAndSwap(
                    numbers(replacement), numbers(expected), numbers(result), target.rank, offsetOf(target));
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

    /**
     * The part of a buffer that the target's elements fill. As with a receive, there may be more room than data, and
     * the data may end inside an element.
     */
    private static MpiBuffer roomFor(Target target, Region room, Datatype type, long length) {
        checkFit(lengthOf(target), room.length(), "buffer");
        Datatype filled = leading(type, length);
        return Views.values(room.buffer(), length / filled.byteSize(), filled);
    }

    /** A type whose whole elements are the first {@code length} bytes of consecutive elements of {@code type}. */
    private static Datatype leading(Datatype type, long length) {
        long whole = length / type.byteSize();
        long rest = length % type.byteSize();
        if (rest == 0) {
            return type;
        }
        TypeMap map = Backstage.RUNTIME.mapOf(type);
        List<TypeMap> parts = new ArrayList<>(List.of(map.times(whole)));
        map.layout().walk(whole * map.extent(), 0, rest, 0, (start, _, count) -> {
            TypeMap.Range range = new TypeMap.Range(start, start + count);
            parts.add(new TypeMap(new Layout.Run(start, count), map.primitive(), range, range, map.alignment(), false));
        });
        return Backstage.RUNTIME.derive("of the first " + length + " bytes of " + type, TypeMap.concatenate(parts));
    }

    private static void checkFit(long length, long room, String where) {
        if (length > room) {
            throw new Fault(
                    ERR_TRUNCATE,
                    "an access of " + length + " bytes has room for " + room + " at its " + where
                            + "; give both sides the same length");
        }
    }

    private static MpiBuffer numbers(Region region) {
        return Views.values(region.buffer(), Fault.checkCount(region.count()), numbersOf(region.type()));
    }

    private static Datatype numbersOf(Shape type) {
        if (type.primitive() == null) {
            throw new Fault(ERR_TYPE, "an accumulation cannot mix basic types; update each by itself");
        }
        return type.values();
    }
}
