package io.jmpi.runtime.datatype;

import io.jmpi.btl.memory.Memory;

/** One of a call's buffers. */
public record BufferRef(Memory memory, long offset, Primitive type) {}
