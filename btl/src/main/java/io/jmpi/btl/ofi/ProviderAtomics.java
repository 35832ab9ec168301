package io.jmpi.btl.ofi;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.ofi.FabricOp;
import io.jmpi.ofi.FabricType;
import io.jmpi.ofi.Rma;
import org.jspecify.annotations.Nullable;

/** Which of our updates a provider can make with the very results that {@link ReduceOp} defines, and by what names. */
final class ProviderAtomics {
    private final Rma rma;

    ProviderAtomics(Rma rma) {
        this.rma = rma;
    }

    /** The most elements of one call, or 0 if the update has to be emulated. */
    long maxCount(ReduceOp op, ElementType type) {
        FabricType fabricType = typeOf(op, type);
        // A card's atomics would race with the emulated ones.
        if (fabricType == null || !op.accepts(type) || !rma.updatesInPoll()) {
            return 0;
        }
        long fetched = rma.maxFetchCount(opOf(op), fabricType);
        return op == ReduceOp.NO_OP ? fetched : Math.min(fetched, rma.maxUpdateCount(opOf(op), fabricType));
    }

    boolean canCompareAndSwap(ElementType type) {
        return rma.updatesInPoll() && rma.canCompareAndSwap(bitsOf(type));
    }

    static FabricOp opOf(ReduceOp op) {
        return switch (op) {
            case SUM -> FabricOp.SUM;
            case PROD -> FabricOp.PROD;
            case MIN -> FabricOp.MIN;
            case MAX -> FabricOp.MAX;
            case LAND -> FabricOp.LAND;
            case LOR -> FabricOp.LOR;
            case LXOR -> FabricOp.LXOR;
            case BAND -> FabricOp.BAND;
            case BOR -> FabricOp.BOR;
            case BXOR -> FabricOp.BXOR;
            case REPLACE -> FabricOp.WRITE;
            case NO_OP -> FabricOp.READ;
        };
    }

    /** Null for 16-bit floats, and for comparisons of floats, where C treats NaN differently. */
    static @Nullable FabricType typeOf(ReduceOp op, ElementType type) {
        if (op == ReduceOp.REPLACE || op == ReduceOp.NO_OP) {
            return bitsOf(type);
        }
        boolean arithmetic = op == ReduceOp.SUM || op == ReduceOp.PROD;
        return switch (type) {
            case INT8 -> FabricType.INT8;
            case INT16 -> FabricType.INT16;
            case INT32 -> FabricType.INT32;
            case INT64 -> FabricType.INT64;
            case BOOLEAN, UINT8, UINT16, UINT32, UINT64 -> bitsOf(type);
            case FLOAT32 -> arithmetic ? FabricType.FLOAT32 : null;
            case FLOAT64 -> arithmetic ? FabricType.FLOAT64 : null;
            default -> null;
        };
    }

    static FabricType bitsOf(ElementType type) {
        return switch (type.bytes()) {
            case Byte.BYTES -> FabricType.UINT8;
            case Short.BYTES -> FabricType.UINT16;
            case Integer.BYTES -> FabricType.UINT32;
            default -> FabricType.UINT64;
        };
    }
}
