package io.jmpi;

import io.jmpi.accelerator.ReduceOp;
import io.jmpi.runtime.datatype.NamedType;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.Reduction;
import io.jmpi.runtime.op.TypedOp;
import io.jmpi.runtime.op.UserOp;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How a reduction, or an update of a {@link Window}, combines elements. Integers wrap on overflow. */
public final class Op {
    public static final Op SUM = new Op(Reduction.SUM, null);
    public static final Op PROD = new Op(Reduction.PROD, null);

    /** The least element, with NaN and signed zeros as in {@link Math#min}. */
    public static final Op MIN = new Op(Reduction.MIN, null);

    /** The greatest element, with NaN and signed zeros as in {@link Math#max}. */
    public static final Op MAX = new Op(Reduction.MAX, null);

    /** Logical and, on booleans and integers. */
    public static final Op LAND = new Op(Reduction.LAND, null);

    /** Logical or, on booleans and integers. */
    public static final Op LOR = new Op(Reduction.LOR, null);

    /** Logical exclusive or, on booleans and integers. */
    public static final Op LXOR = new Op(Reduction.LXOR, null);

    /** Bitwise and, on integers. */
    public static final Op BAND = new Op(Reduction.BAND, null);

    /** Bitwise or, on integers. */
    public static final Op BOR = new Op(Reduction.BOR, null);

    /** Bitwise exclusive or, on integers. */
    public static final Op BXOR = new Op(Reduction.BXOR, null);

    /** The sum divided by the number of ranks that went into it, on floating-point and complex numbers. */
    public static final Op AVG = new Op(Reduction.AVG, null);

    /**
     * Of pairs such as {@link Datatype#DOUBLE_INT}, the one with the least value. Among equal values, such as 0.0 and
     * -0.0, the lowest index wins.
     */
    public static final Op MINLOC = new Op(Reduction.MINLOC, null);

    /** As {@link #MINLOC}, for the greatest value. */
    public static final Op MAXLOC = new Op(Reduction.MAXLOC, null);

    /** For windows alone: the element becomes the operand. */
    public static final Op REPLACE = new Op(ReduceOp.REPLACE);

    /** For windows alone: the element stays as it is, and so is only fetched. */
    public static final Op NO_OP = new Op(ReduceOp.NO_OP);

    private final @Nullable ReduceOp update;
    final @Nullable Reduction reduction;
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

    private Op(ReduceOp update) {
        this.update = update;
        this.reduction = null;
        this.function = null;
    }

    private Op(Reduction reduction, @Nullable Combiner function) {
        this.update = reduction == Reduction.AVG ? null : reduction.operator;
        this.reduction = reduction;
        this.function = function;
    }

    /** An operator that may be given the ranks' elements in any order. */
    public static Op commutative(Combiner function) {
        return new Op(Reduction.COMMUTATIVE_FUNCTION, Objects.requireNonNull(function, "function"));
    }

    /** An operator that is given the ranks' elements in the order of the ranks. */
    public static Op nonCommutative(Combiner function) {
        return new Op(Reduction.NON_COMMUTATIVE_FUNCTION, Objects.requireNonNull(function, "function"));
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
            return new UserOp(reduction, Datatype.BYTE.named.map, (_, _, _) -> {});
        }
        Combiner body = function;
        if (body == null) {
            checkDefined(!type.named.isMixed() && reduction.accepts(type.named.primitive), type.named);
            return new BuiltInOp(reduction, type.named.primitive);
        }
        if (type.named.map.reach().start() < 0) {
            throw new IllegalArgumentException("an operator's function cannot work on the datatype " + type
                    + ", which has values before its origin; give a type whose displacements are all 0 or more");
        }
        return new UserOp(reduction, type.named.map, (left, right, count) -> body.combine(left, right, count, type));
    }

    /** How it updates a window's elements of that type. */
    ReduceOp update(NamedType type) {
        if (update == null) {
            throw new IllegalArgumentException(
                    this + " is for reductions, and cannot update a window; use a lock, get and put");
        }
        if (type.isMixed()) {
            throw new IllegalArgumentException("a window cannot update " + type
                    + ", which mixes types; update the values of each type separately, or use a lock, get and put");
        }
        checkDefined(reduction == null || reduction.accepts(type.primitive), type);
        return update;
    }

    private void checkDefined(boolean defined, NamedType type) {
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
