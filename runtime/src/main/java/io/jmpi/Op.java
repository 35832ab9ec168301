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

/**
 * An operator, which says how a {@linkplain Reductions reduction} or an update of a {@link Window} combines elements.
 * Integers wrap round on overflow, as they do in Java. Immutable.
 *
 * {@snippet :
 * double[] errorAndRank = {local, world.rank()};
 * world.allReduce(MpiBuffer.of(errorAndRank).as(Datatype.DOUBLE_DOUBLE), Op.MAXLOC);
 * int worstRank = (int) errorAndRank[1];
 * }
 *
 * <p>If no constant fits, {@link #commutative} and {@link #nonCommutative} make an operator from your own function.
 * Such an operator works in reductions, but not on windows.
 */
public final class Op {
    /** The sum, on integers, floating-point numbers and complex numbers. */
    public static final Op SUM = new Op(Reduction.SUM, null);
    /** The product, on integers, floating-point numbers and complex numbers. */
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
     * The least value together with its index, on pairs such as {@link Datatype#DOUBLE_INT}. Among equal values, such
     * as 0.0 and -0.0, the lowest index wins.
     */
    public static final Op MINLOC = new Op(Reduction.MINLOC, null);

    /** The greatest value together with its index, by the rules of {@link #MINLOC}. */
    public static final Op MAXLOC = new Op(Reduction.MAXLOC, null);

    /** Replaces the element with the operand. It works only on windows. */
    public static final Op REPLACE = new Op(ReduceOp.REPLACE);

    /** Leaves the element as it is, so that an update only fetches it. It works only on windows. */
    public static final Op NO_OP = new Op(ReduceOp.NO_OP);

    private final @Nullable ReduceOp update;
    final @Nullable Reduction reduction;
    private final @Nullable Combiner function;

    /**
     * The function of a user's own operator. It must be associative, since jmpi may group the ranks' elements in any
     * way.
     */
    @FunctionalInterface
    public interface Combiner {
        /**
         * Sets each {@code right[i]} to {@code left[i] op right[i]}. jmpi may call this on any thread, and for any part
         * of a buffer. The function must not call jmpi or keep the segments. If it throws, the collective fails.
         *
         * @param left the left operands, which are read-only. They come from lower ranks if the operator is not
         *     commutative
         * @param right the right operands, which the results overwrite
         * @param count the number of elements in each segment
         * @param datatype the type of the collective's input, which says how both segments are laid out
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

    /**
     * Makes an operator whose result does not depend on the order of its operands. This one finds the greatest
     * magnitude:
     *
     * {@snippet :
     * Op largest = Op.commutative((left, right, count, datatype) -> {
     *     for (long i = 0; i < count; i++) {
     *         double candidate = left.getAtIndex(ValueLayout.JAVA_DOUBLE_UNALIGNED, i);
     *         double best = right.getAtIndex(ValueLayout.JAVA_DOUBLE_UNALIGNED, i);
     *         right.setAtIndex(ValueLayout.JAVA_DOUBLE_UNALIGNED, i, Math.max(Math.abs(candidate), Math.abs(best)));
     *     }
     * });
     * }
     *
     * @param function combines two runs of elements
     * @return the operator
     */
    public static Op commutative(Combiner function) {
        return new Op(Reduction.COMMUTATIVE_FUNCTION, Objects.requireNonNull(function, "function"));
    }

    /**
     * Makes an operator that gets the ranks' elements in the order of the ranks, as a product of matrices needs.
     *
     * @param function combines two runs of elements
     * @return the operator
     */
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
