package io.jmpi.ofi;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.ofi.abi.Abi;

/** libfabric's numbers for those of our updates whose results it defines exactly as {@link ReduceOp} does. */
final class AtomicCodes {
    static final int NONE = -1;

    private AtomicCodes() {}

    static int of(ReduceOp op) {
        return switch (op) {
            case SUM -> Abi.FI_SUM;
            case PROD -> Abi.FI_PROD;
            case MIN -> Abi.FI_MIN;
            case MAX -> Abi.FI_MAX;
            case LAND -> Abi.FI_LAND;
            case LOR -> Abi.FI_LOR;
            case LXOR -> Abi.FI_LXOR;
            case BAND -> Abi.FI_BAND;
            case BOR -> Abi.FI_BOR;
            case BXOR -> Abi.FI_BXOR;
            case REPLACE -> Abi.FI_ATOMIC_WRITE;
            case NO_OP -> Abi.FI_ATOMIC_READ;
        };
    }

    /**
     * {@link #NONE} for 16-bit floats, and for comparisons of floats, where C treats NaN and signed zeros otherwise.
     */
    static int of(ElementType type, ReduceOp op) {
        if (op == ReduceOp.REPLACE || op == ReduceOp.NO_OP) {
            return ofBits(type);
        }
        boolean arithmetic = op == ReduceOp.SUM || op == ReduceOp.PROD;
        return switch (type) {
            case INT8 -> Abi.FI_INT8;
            case INT16 -> Abi.FI_INT16;
            case INT32 -> Abi.FI_INT32;
            case INT64 -> Abi.FI_INT64;
            case BOOLEAN, UINT8, UINT16, UINT32, UINT64 -> ofBits(type);
            case FLOAT32 -> arithmetic ? Abi.FI_FLOAT : NONE;
            case FLOAT64 -> arithmetic ? Abi.FI_DOUBLE : NONE;
            default -> NONE;
        };
    }

    /** The unsigned integer of the same size. */
    static int ofBits(ElementType type) {
        return switch (type.bytes()) {
            case Byte.BYTES -> Abi.FI_UINT8;
            case Short.BYTES -> Abi.FI_UINT16;
            case Integer.BYTES -> Abi.FI_UINT32;
            default -> Abi.FI_UINT64;
        };
    }
}
