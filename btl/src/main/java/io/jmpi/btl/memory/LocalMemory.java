package io.jmpi.btl.memory;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import org.jspecify.annotations.Nullable;

/** Bytes of this rank that an operation reads or writes. The two copies are enough; a {@link #span} saves them. */
public interface LocalMemory {
    /** Copies bytes out, or throws {@link IllegalStateException} if they have been freed. */
    void copyTo(long offset, long address, long length);

    /** Copies bytes in, or throws {@link IllegalStateException} if the memory has been freed. */
    void copyFrom(long address, long offset, long length);

    default MemoryLocation location() {
        return MemoryLocation.HOST;
    }

    /** Where all the bytes lie, if they are contiguous and can neither move nor be freed under an operation. */
    default @Nullable BufferRange span() {
        return null;
    }
}
