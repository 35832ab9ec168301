package io.jmpi.accelerator.nccl;

import io.jmpi.accelerator.ElementType;
import org.jspecify.annotations.Nullable;

/** The numbers of {@code nccl.h} and {@code rccl.h}. {@code NcclAbiTest} holds each one against those headers. */
final class NcclAbi {
    static final int NCCL_UNIQUE_ID_BYTES = 128;

    static final int NCCL_SUCCESS = 0;
    static final int NCCL_IN_PROGRESS = 7;

    static final int NCCL_SUM = 0;
    static final int NCCL_PROD = 1;
    static final int NCCL_MAX = 2;
    static final int NCCL_MIN = 3;
    static final int NCCL_AVG = 4;

    static final int NCCL_INT8 = 0;
    static final int NCCL_UINT8 = 1;
    static final int NCCL_INT32 = 2;
    static final int NCCL_UINT32 = 3;
    static final int NCCL_INT64 = 4;
    static final int NCCL_UINT64 = 5;
    static final int NCCL_FLOAT16 = 6;
    static final int NCCL_FLOAT32 = 7;
    static final int NCCL_FLOAT64 = 8;
    static final int NCCL_BFLOAT16 = 9;

    // An ncclConfig_t as release 2.14 has it. A later release reads that many bytes, and has defaults for the rest.
    static final int CONFIG_BYTES = 24;
    static final int CONFIG_MAGIC = 0xcafebeef;
    static final int CONFIG_VERSION = 21_400;
    static final int OFFSET_OF_SIZE = 0;
    static final int OFFSET_OF_MAGIC = 8;
    static final int OFFSET_OF_VERSION = 12;
    static final int OFFSET_OF_BLOCKING = 16;

    private NcclAbi() {}

    /** The {@code ncclDataType_t}, or null if there is none. */
    static @Nullable Integer codeOf(ElementType type) {
        return switch (type) {
            case INT8 -> NCCL_INT8;
            case UINT8 -> NCCL_UINT8;
            case INT32 -> NCCL_INT32;
            case UINT32 -> NCCL_UINT32;
            case INT64 -> NCCL_INT64;
            case UINT64 -> NCCL_UINT64;
            case FLOAT16 -> NCCL_FLOAT16;
            case FLOAT32 -> NCCL_FLOAT32;
            case FLOAT64 -> NCCL_FLOAT64;
            case BFLOAT16 -> NCCL_BFLOAT16;
            case INT16, UINT16, BOOLEAN -> null;
        };
    }

    /** The {@code ncclRedOp_t}. */
    static int codeOf(NcclOperation.Operator operator) {
        return switch (operator) {
            case SUM -> NCCL_SUM;
            case PROD -> NCCL_PROD;
            case MIN -> NCCL_MIN;
            case MAX -> NCCL_MAX;
            case AVG -> NCCL_AVG;
        };
    }
}
