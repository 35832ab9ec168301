package io.jmpi.ofi;

import io.jmpi.ofi.abi.Abi;

/**
 * How a provider combines an operand into an element. On floating-point numbers {@link #MIN} and {@link #MAX} are C's
 * comparisons, which differ from {@link Math#min} on NaN and on signed zeros.
 */
public enum FabricOp {
    MIN(Abi.FI_MIN),
    MAX(Abi.FI_MAX),
    SUM(Abi.FI_SUM),
    PROD(Abi.FI_PROD),
    LOR(Abi.FI_LOR),
    LAND(Abi.FI_LAND),
    LXOR(Abi.FI_LXOR),
    BOR(Abi.FI_BOR),
    BAND(Abi.FI_BAND),
    BXOR(Abi.FI_BXOR),

    /** The element stays as it is. This can only be fetched. */
    READ(Abi.FI_ATOMIC_READ),

    /** The element becomes the operand. */
    WRITE(Abi.FI_ATOMIC_WRITE);

    final int code;

    FabricOp(int code) {
        this.code = code;
    }
}
