package io.jmpi.btl.rma;

/**
 * How an update combines an operand into an element, with the same results as a reduction: integers wrap, MIN and MAX
 * treat NaN and signed zeros as {@link Math#min} does, and the logical operators give 0 or 1.
 */
public enum AtomicOp {
    SUM,
    PROD,
    MIN,
    MAX,
    LAND,
    LOR,
    LXOR,
    BAND,
    BOR,
    BXOR,
    MINLOC,
    MAXLOC,
    /** The element becomes the operand. */
    REPLACE,
    /** The element stays as it is, and so is only fetched. */
    NO_OP;

    /** Whether MPI defines this operator on {@code type}. */
    public boolean accepts(AtomicType type) {
        return switch (this) {
            case SUM, PROD -> type.isComplex() || MIN.accepts(type);
            case MIN, MAX -> !type.isPair() && type != AtomicType.BOOLEAN;
            case LAND, LOR, LXOR -> !type.isPair() && !type.isFloatingPoint();
            case BAND, BOR, BXOR -> LAND.accepts(type) && type != AtomicType.BOOLEAN;
            case MINLOC, MAXLOC -> type.isPair() && !type.isComplex();
            case REPLACE, NO_OP -> true;
        };
    }

    /** Combines two single numbers, each given as its sign-extended bits. Only the low bits of the result count. */
    long apply(AtomicType type, long element, long operand) {
        if (this == REPLACE || this == NO_OP) {
            return this == REPLACE ? operand : element;
        }
        return type.isFloatingPoint()
                ? type.toBits(apply(type.toValue(element), type.toValue(operand)))
                : apply(element, operand, type.isUnsigned());
    }

    private long apply(long a, long b, boolean unsigned) {
        // Extending the sign keeps unsigned order too.
        boolean less = unsigned ? Long.compareUnsigned(a, b) < 0 : a < b;
        return switch (this) {
            case SUM -> a + b;
            case PROD -> a * b;
            case MIN -> less ? a : b;
            case MAX -> less ? b : a;
            case LAND -> a != 0 && b != 0 ? 1 : 0;
            case LOR -> a != 0 || b != 0 ? 1 : 0;
            case LXOR -> (a != 0) != (b != 0) ? 1 : 0;
            case BAND -> a & b;
            case BOR -> a | b;
            case BXOR -> a ^ b;
            case MINLOC, MAXLOC, REPLACE, NO_OP -> throw new AssertionError(this);
        };
    }

    /** A double has over twice the digits of the narrower types, so rounding its result again loses nothing. */
    private double apply(double a, double b) {
        return switch (this) {
            case SUM -> a + b;
            case PROD -> a * b;
            case MIN -> Math.min(a, b);
            case MAX -> Math.max(a, b);
            default -> throw new IllegalArgumentException(this + " is not defined on floating-point numbers");
        };
    }
}
