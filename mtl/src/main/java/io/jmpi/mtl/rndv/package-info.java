/**
 * The rendezvous protocols that need no libfabric. They may use the engine and the shared-memory transport.
 */
package io.jmpi.mtl.rndv;
