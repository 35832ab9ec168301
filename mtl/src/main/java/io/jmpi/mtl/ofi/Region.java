package io.jmpi.mtl.ofi;

/** Registered memory that the transport owns. */
record Region(long address, long descriptor) {}
