package io.jmpi.mtl;

import io.jmpi.btl.Btl;

/**
 * How a peer is reached.
 *
 * @param card the peer's address on that transport
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record Link(Btl btl, byte[] card) {}
