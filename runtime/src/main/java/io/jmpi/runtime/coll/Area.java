package io.jmpi.runtime.coll;

import io.jmpi.mtl.memory.Memory;
import io.jmpi.runtime.type.Primitive;

/** One of a call's buffers. */
public record Area(Memory memory, long offset, Primitive type) {}
