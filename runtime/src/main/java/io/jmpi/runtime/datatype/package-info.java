/**
 * The runtime's view of datatypes and buffers: type maps, the layouts of their bytes, and exact checks for overlap.
 * {@code BufferRef} and {@code NamedType} stand for {@code MpiBuffer} and {@code Datatype} below the API. It may use
 * memory and devices, and nothing else of the runtime.
 */
package io.jmpi.runtime.datatype;
