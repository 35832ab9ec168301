package io.jmpi.accelerator;

/**
 * MPI's predefined operators, which reductions and atomic updates share. Integers wrap, MIN and MAX treat NaN and
 * signed zeros as {@link Math#min} does, and the logical operators give 0 or 1.
 *
 * <p>Each width has its own {@code apply}, because C2 does not vectorise a loop that widens its operands.
 */
public enum ReduceOp {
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
    /** Gives the second operand. Only updates use it. */
    REPLACE,
    /** Gives the first operand, so that an update only fetches. */
    NO_OP;

    /** Whether MPI defines this operator on {@code element}. */
    public boolean accepts(ElementType element) {
        return switch (this) {
            case SUM, PROD, MIN, MAX -> element != ElementType.BOOLEAN;
            case LAND, LOR, LXOR -> !element.isFloatingPoint();
            case BAND, BOR, BXOR -> !element.isFloatingPoint() && element != ElementType.BOOLEAN;
            case REPLACE, NO_OP -> true;
        };
    }

    public boolean isLogical() {
        return this == LAND || this == LOR || this == LXOR;
    }

    /**
     * The bits to flip in both sign-extended operands, and again in the result, so that signed arithmetic serves {@code
     * element}. Only comparisons depend on the sign, and flipping it turns unsigned order into signed order.
     */
    public long signFlip(ElementType element) {
        return element.isUnsigned() && (this == MIN || this == MAX) ? -1L << (Byte.SIZE * element.bytes() - 1) : 0;
    }

    /**
     * Combines two elements of any type that this accepts, each given as its sign-extended bits. Only the low bits of
     * the result count. A double has over twice the digits of the narrower floats, so rounding twice loses nothing.
     */
    public long applyToBits(ElementType element, long a, long b) {
        if (element.isFloatingPoint() && this != REPLACE && this != NO_OP) {
            return element.toBits(apply(element.toValue(a), element.toValue(b)));
        }
        long flip = signFlip(element);
        return apply(a ^ flip, b ^ flip) ^ flip;
    }

    public int apply(int a, int b) {
        return switch (this) {
            case SUM -> a + b;
            case PROD -> a * b;
            case MIN -> Math.min(a, b);
            case MAX -> Math.max(a, b);
            case LAND -> truth(a) & truth(b);
            case LOR -> truth(a | b);
            case LXOR -> truth(a) ^ truth(b);
            case BAND -> a & b;
            case BOR -> a | b;
            case BXOR -> a ^ b;
            case REPLACE -> b;
            case NO_OP -> a;
        };
    }

    public long apply(long a, long b) {
        return switch (this) {
            case SUM -> a + b;
            case PROD -> a * b;
            case MIN -> Math.min(a, b);
            case MAX -> Math.max(a, b);
            case LAND, LOR, LXOR -> apply(Long.signum(a), Long.signum(b));
            case BAND -> a & b;
            case BOR -> a | b;
            case BXOR -> a ^ b;
            case REPLACE -> b;
            case NO_OP -> a;
        };
    }

    public float apply(float a, float b) {
        return switch (this) {
            case SUM -> a + b;
            case PROD -> a * b;
            case MIN -> Math.min(a, b);
            case MAX -> Math.max(a, b);
            default -> throw undefinedOn(ElementType.FLOAT32);
        };
    }

    public double apply(double a, double b) {
        return switch (this) {
            case SUM -> a + b;
            case PROD -> a * b;
            case MIN -> Math.min(a, b);
            case MAX -> Math.max(a, b);
            default -> throw undefinedOn(ElementType.FLOAT64);
        };
    }

    public IllegalArgumentException undefinedOn(ElementType element) {
        return new IllegalArgumentException(this + " is not defined on " + element);
    }

    /** 1 unless {@code value} is 0, without a branch that random data would mispredict. */
    private static int truth(int value) {
        return (value | -value) >>> 31;
    }
}
