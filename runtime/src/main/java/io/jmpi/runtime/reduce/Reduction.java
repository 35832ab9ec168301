package io.jmpi.runtime.reduce;

import io.jmpi.runtime.type.Primitive;
import org.jspecify.annotations.Nullable;

/** What a reduction computes, as far as ranks can compare that. */
public enum Reduction {
    SUM(Operator.SUM),
    PROD(Operator.PROD),
    MIN(Operator.MIN),
    MAX(Operator.MAX),
    LAND(Operator.LAND),
    LOR(Operator.LOR),
    LXOR(Operator.LXOR),
    BAND(Operator.BAND),
    BOR(Operator.BOR),
    BXOR(Operator.BXOR),
    AVG(Operator.SUM),
    MINLOC(Operator.MIN),
    MAXLOC(Operator.MAX),
    COMMUTATIVE_FUNCTION(null),
    NON_COMMUTATIVE_FUNCTION(null);

    /** What it does to two numbers. Null for the user's functions. */
    final @Nullable Operator operator;

    Reduction(@Nullable Operator operator) {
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
