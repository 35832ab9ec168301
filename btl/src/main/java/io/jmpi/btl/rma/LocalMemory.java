package io.jmpi.btl.rma;

import io.jmpi.accelerator.Location;
import io.jmpi.accelerator.Span;
import org.jspecify.annotations.Nullable;

/** Bytes of this rank that an operation reads or writes. The two copies are enough; a {@link #span} saves them. */
public interface LocalMemory {
    /** Copies bytes out, or throws {@link IllegalStateException} if they have been freed. */
    void copyTo(long offset, long address, long length);

    /** Copies bytes in, or throws {@link IllegalStateException} if the memory has been freed. */
    void copyFrom(long address, long offset, long length);

    default Location location() {
        return Location.HOST;
    }

    /** Where all the bytes lie, if they are contiguous and can neither move nor be freed under an operation. */
    default @Nullable Span span() {
        return null;
    }
}
