package io.jmpi.accelerator;

/** Converts one 16-bit float to and from a float. A bfloat16 is the upper half of a float's bits. */
public final class HalfFloats {
    /** Adding this to a float's bits rounds them to the upper half with ties going down. One more sends ties up. */
    public static final int JUST_UNDER_HALF = 0x7FFF;

    public static final int INFINITY = 0x7F80_0000;

    /** Keeps a NaN whose payload is all in the lower half from becoming an infinity. */
    public static final int QUIET = 0x0040_0000;

    private HalfFloats() {}

    public static float widen(ElementType half, short value) {
        return half == ElementType.FLOAT16 ? Float.float16ToFloat(value) : Float.intBitsToFloat(value << Short.SIZE);
    }

    public static short narrow(ElementType half, float value) {
        return half == ElementType.FLOAT16 ? Float.floatToFloat16(value) : toBfloat16(value);
    }

    private static short toBfloat16(float value) {
        int bits = Float.floatToRawIntBits(value);
        int odd = (bits >>> Short.SIZE) & 1;
        return (short) ((Float.isNaN(value) ? bits | QUIET : bits + JUST_UNDER_HALF + odd) >>> Short.SIZE);
    }
}
