package io.jmpi.btl.ofi;

import io.jmpi.btl.rma.AtomicOp;
import io.jmpi.btl.rma.AtomicType;
import io.jmpi.ofi.FabricOp;
import io.jmpi.ofi.FabricType;
import io.jmpi.ofi.Rma;
import org.jspecify.annotations.Nullable;

/** Which of our updates a provider can make with the very results that {@link AtomicOp} defines, and by what names. */
final class ProviderAtomics {
    private final Rma rma;

    ProviderAtomics(Rma rma) {
        this.rma = rma;
    }

    /** The most elements of one call, or 0 if the update has to be emulated. */
    long maxCount(AtomicOp op, AtomicType type) {
        FabricType fabricType = typeOf(op, type);
        // A card's atomics would race with the emulated ones.
        if (fabricType == null || !op.accepts(type) || !rma.updatesInPoll()) {
            return 0;
        }
        long fetched = rma.maxFetchCount(opOf(op), fabricType);
        return op == AtomicOp.NO_OP ? fetched : Math.min(fetched, rma.maxUpdateCount(opOf(op), fabricType));
    }

    boolean canCompareAndSwap(AtomicType type) {
        return rma.updatesInPoll() && rma.canCompareAndSwap(bitsOf(type));
    }

    static FabricOp opOf(AtomicOp op) {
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
            case MINLOC, MAXLOC -> throw new IllegalArgumentException("no provider has " + op);
        };
    }

    /** Null for pairs and 16-bit floats, and for comparisons of floats, where C treats NaN differently. */
    static @Nullable FabricType typeOf(AtomicOp op, AtomicType type) {
        if (type.isPair()) {
            return null;
        }
        if (op == AtomicOp.REPLACE || op == AtomicOp.NO_OP) {
            return bitsOf(type);
        }
        boolean arithmetic = op == AtomicOp.SUM || op == AtomicOp.PROD;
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

    static FabricType bitsOf(AtomicType type) {
        return switch (type.bytes()) {
            case Byte.BYTES -> FabricType.UINT8;
            case Short.BYTES -> FabricType.UINT16;
            case Integer.BYTES -> FabricType.UINT32;
            default -> FabricType.UINT64;
        };
    }
}
