package io.jmpi;

import io.jmpi.btl.rma.AtomicOp;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.Reduction;
import io.jmpi.runtime.op.TypedOp;
import io.jmpi.runtime.op.UserOp;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How a reduction, or an update of a {@link Window}, combines elements. Integers wrap on overflow. */
public final class Op {
    public static final Op SUM = new Op(AtomicOp.SUM, Reduction.SUM);
    public static final Op PROD = new Op(AtomicOp.PROD, Reduction.PROD);

    /** The least element, with NaN and signed zeros as in {@link Math#min}. */
    public static final Op MIN = new Op(AtomicOp.MIN, Reduction.MIN);

    /** The greatest element, with NaN and signed zeros as in {@link Math#max}. */
    public static final Op MAX = new Op(AtomicOp.MAX, Reduction.MAX);

    /** Logical and, on booleans and integers. */
    public static final Op LAND = new Op(AtomicOp.LAND, Reduction.LAND);

    /** Logical or, on booleans and integers. */
    public static final Op LOR = new Op(AtomicOp.LOR, Reduction.LOR);

    /** Logical exclusive or, on booleans and integers. */
    public static final Op LXOR = new Op(AtomicOp.LXOR, Reduction.LXOR);

    /** Bitwise and, on integers. */
    public static final Op BAND = new Op(AtomicOp.BAND, Reduction.BAND);

    /** Bitwise or, on integers. */
    public static final Op BOR = new Op(AtomicOp.BOR, Reduction.BOR);

    /** Bitwise exclusive or, on integers. */
    public static final Op BXOR = new Op(AtomicOp.BXOR, Reduction.BXOR);

    /** The sum divided by the number of ranks that went into it, on floating-point and complex numbers. */
    public static final Op AVG = new Op(null, Reduction.AVG);

    /**
     * Of pairs such as {@link Datatype#DOUBLE_INT}, the one with the least value. Among equal values, such as 0.0 and
     * -0.0, the lowest index wins.
     */
    public static final Op MINLOC = new Op(AtomicOp.MINLOC, Reduction.MINLOC);

    /** As {@link #MINLOC}, for the greatest value. */
    public static final Op MAXLOC = new Op(AtomicOp.MAXLOC, Reduction.MAXLOC);

    /** For windows alone: the element becomes the operand. */
    public static final Op REPLACE = new Op(AtomicOp.REPLACE, null);

    /** For windows alone: the element stays as it is, and so is only fetched. */
    public static final Op NO_OP = new Op(AtomicOp.NO_OP, null);

    private final @Nullable AtomicOp update;
    private final @Nullable Reduction reduction;
    private final @Nullable Combiner function;

    /** An operator of the user's, which must be associative. */
    @FunctionalInterface
    public interface Combiner {
        /**
         * Sets each {@code right[i]} to {@code left[i] op right[i]}. It may be called on any thread, for any part of a
         * vector, and must neither call jmpi nor keep the segments. If it throws, the collective fails.
         *
         * @param left from lower ranks, if the operator is not commutative; read-only
         * @param datatype that of the call's input, by which both segments are laid out
         */
        void combine(MemorySegment left, MemorySegment right, long count, Datatype datatype);
    }

    private Op(@Nullable AtomicOp update, @Nullable Reduction reduction) {
        this.update = update;
        this.reduction = reduction;
        this.function = null;
    }

    private Op(Reduction reduction, Combiner function) {
        this.update = null;
        this.reduction = reduction;
        this.function = Objects.requireNonNull(function, "function");
    }

    /** An operator that may be given the ranks' elements in any order. */
    public static Op commutative(Combiner function) {
        return new Op(Reduction.COMMUTATIVE_FUNCTION, function);
    }

    /** An operator that is given the ranks' elements in the order of the ranks. */
    public static Op nonCommutative(Combiner function) {
        return new Op(Reduction.NON_COMMUTATIVE_FUNCTION, function);
    }

    @Override
    public String toString() {
        return String.valueOf(reduction == null ? update : reduction);
    }

    /** How it reduces that type. A predefined operator works on each value of a derived type. */
    TypedOp arithmetic(Datatype type) {
        if (reduction == null) {
            throw new IllegalArgumentException(
                    this + " updates a window, and is no reduction; use SUM, MAX or the like");
        }
        if (type.byteSize() == 0) {
            // There is nothing to combine, but the ranks still compare their calls.
            return new UserOp(reduction, Datatype.BYTE.map, (_, _, _) -> {});
        }
        Combiner body = function;
        if (body == null) {
            checkDefined(!type.isMixed() && reduction.accepts(type.primitive), type);
            return new BuiltInOp(reduction, type.primitive);
        }
        if (type.map.reach().start() < 0) {
            throw new IllegalArgumentException("an operator's function cannot work on the datatype " + type
                    + ", which has values before its origin; give a type whose displacements are all 0 or more");
        }
        return new UserOp(reduction, type.map, (left, right, count) -> body.combine(left, right, count, type));
    }

    /** How it updates a window's elements of that type. */
    AtomicOp update(Datatype type) {
        if (update == null) {
            throw new IllegalArgumentException(
                    this + " is for reductions, and cannot update a window; use a lock, get and put");
        }
        checkDefined(update.accepts(WindowAccess.atomicOf(type)), type);
        return update;
    }

    private void checkDefined(boolean defined, Datatype type) {
        if (!defined) {
            throw new IllegalArgumentException(this + " is not defined on " + type + ": "
                    + (type.isMixed()
                            ? "it mixes types; use Op.commutative with a function"
                            : "arithmetic takes numbers, AVG floating-point ones and MIN and MAX real"
                                    + " ones; logical operators take booleans and integers,"
                                    + " bitwise operators take integers, and MINLOC and MAXLOC"
                                    + " take pairs such as DOUBLE_INT"));
        }
    }
}
