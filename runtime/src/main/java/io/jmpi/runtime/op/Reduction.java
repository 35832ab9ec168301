package io.jmpi.runtime.op;

import io.jmpi.accelerator.ReduceOp;
import io.jmpi.runtime.datatype.Primitive;
import org.jspecify.annotations.Nullable;

/** What a reduction computes. Ranks compare it to detect mismatched calls, so a user's functions share two values. */
public enum Reduction {
    SUM(ReduceOp.SUM),
    PROD(ReduceOp.PROD),
    MIN(ReduceOp.MIN),
    MAX(ReduceOp.MAX),
    LAND(ReduceOp.LAND),
    LOR(ReduceOp.LOR),
    LXOR(ReduceOp.LXOR),
    BAND(ReduceOp.BAND),
    BOR(ReduceOp.BOR),
    BXOR(ReduceOp.BXOR),
    AVG(ReduceOp.SUM),
    MINLOC(ReduceOp.MIN),
    MAXLOC(ReduceOp.MAX),
    COMMUTATIVE_FUNCTION(null),
    NON_COMMUTATIVE_FUNCTION(null);

    /** What it does to two numbers. Null for the user's functions. */
    public final @Nullable ReduceOp operator;

    Reduction(@Nullable ReduceOp operator) {
        this.operator = operator;
    }

    public boolean accepts(Primitive type) {
        if (operator == null) {
            return true;
        }
        return switch (type.form) {
            case LOCATED -> this == MINLOC || this == MAXLOC;
            case COMPLEX -> this == SUM || this == PROD || this == AVG;
            case SCALAR ->
                this == AVG
                        ? type.first.isFloatingPoint()
                        : this != MINLOC && this != MAXLOC && operator.accepts(type.first);
        };
    }

    @Override
    public String toString() {
        return switch (this) {
            case COMMUTATIVE_FUNCTION -> "a commutative function";
            case NON_COMMUTATIVE_FUNCTION -> "a non-commutative function";
            default -> name();
        };
    }
}
