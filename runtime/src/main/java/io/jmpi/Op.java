package io.jmpi;

import io.jmpi.runtime.reduce.Operator;

/** How a reduction combines elements. Integers wrap on overflow. */
public final class Op {
    public static final Op SUM = new Op(Operator.SUM);
    public static final Op PROD = new Op(Operator.PROD);

    /** The least element, with NaN and signed zeros as in {@link Math#min}. */
    public static final Op MIN = new Op(Operator.MIN);

    /** The greatest element, with NaN and signed zeros as in {@link Math#max}. */
    public static final Op MAX = new Op(Operator.MAX);

    /** Logical and, on booleans and integers. */
    public static final Op LAND = new Op(Operator.LAND);

    /** Logical or, on booleans and integers. */
    public static final Op LOR = new Op(Operator.LOR);

    /** Logical exclusive or, on booleans and integers. */
    public static final Op LXOR = new Op(Operator.LXOR);

    /** Bitwise and, on integers. */
    public static final Op BAND = new Op(Operator.BAND);

    /** Bitwise or, on integers. */
    public static final Op BOR = new Op(Operator.BOR);

    /** Bitwise exclusive or, on integers. */
    public static final Op BXOR = new Op(Operator.BXOR);

    final Operator operator;

    private Op(Operator operator) {
        this.operator = operator;
    }

    @Override
    public String toString() {
        return operator.name();
    }
}
