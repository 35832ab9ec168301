package io.jmpi.ofi;

import io.jmpi.ofi.abi.Abi;

/** The elements that a provider may be able to update atomically. */
public enum FabricType {
    INT8(Abi.FI_INT8),
    UINT8(Abi.FI_UINT8),
    INT16(Abi.FI_INT16),
    UINT16(Abi.FI_UINT16),
    INT32(Abi.FI_INT32),
    UINT32(Abi.FI_UINT32),
    INT64(Abi.FI_INT64),
    UINT64(Abi.FI_UINT64),
    FLOAT32(Abi.FI_FLOAT),
    FLOAT64(Abi.FI_DOUBLE);

    final int code;

    FabricType(int code) {
        this.code = code;
    }
}
