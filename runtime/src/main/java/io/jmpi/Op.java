package io.jmpi;

import io.jmpi.btl.rma.AtomicOp;
import io.jmpi.runtime.reduce.Operator;
import org.jspecify.annotations.Nullable;

/** How a reduction, or an update of a {@link Window}, combines elements. Integers wrap on overflow. */
public final class Op {
    public static final Op SUM = new Op(AtomicOp.SUM, Operator.SUM);
    public static final Op PROD = new Op(AtomicOp.PROD, Operator.PROD);

    /** The least element, with NaN and signed zeros as in {@link Math#min}. */
    public static final Op MIN = new Op(AtomicOp.MIN, Operator.MIN);

    /** The greatest element, with NaN and signed zeros as in {@link Math#max}. */
    public static final Op MAX = new Op(AtomicOp.MAX, Operator.MAX);

    /** Logical and, on booleans and integers. */
    public static final Op LAND = new Op(AtomicOp.LAND, Operator.LAND);

    /** Logical or, on booleans and integers. */
    public static final Op LOR = new Op(AtomicOp.LOR, Operator.LOR);

    /** Logical exclusive or, on booleans and integers. */
    public static final Op LXOR = new Op(AtomicOp.LXOR, Operator.LXOR);

    /** Bitwise and, on integers. */
    public static final Op BAND = new Op(AtomicOp.BAND, Operator.BAND);

    /** Bitwise or, on integers. */
    public static final Op BOR = new Op(AtomicOp.BOR, Operator.BOR);

    /** Bitwise exclusive or, on integers. */
    public static final Op BXOR = new Op(AtomicOp.BXOR, Operator.BXOR);

    /** For windows alone: the element becomes the operand. */
    public static final Op REPLACE = new Op(AtomicOp.REPLACE, null);

    /** For windows alone: the element stays as it is, and so is only fetched. */
    public static final Op NO_OP = new Op(AtomicOp.NO_OP, null);

    final AtomicOp update;

    private final @Nullable Operator operator;

    private Op(AtomicOp update, @Nullable Operator operator) {
        this.update = update;
        this.operator = operator;
    }

    @Override
    public String toString() {
        return update.name();
    }

    Operator reduction() {
        if (operator == null) {
            throw new IllegalArgumentException(
                    this + " updates a window, and is no reduction; use SUM, MAX or the like");
        }
        return operator;
    }

    void checkDefinedOn(Datatype type) {
        if (!update.accepts(type.atomic)) {
            throw new IllegalArgumentException(this + " is not defined on " + type + ": arithmetic takes numbers,"
                    + " logical operators take booleans and integers, and bitwise operators take integers");
        }
    }
}
