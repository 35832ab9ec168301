/**
 * The rendezvous protocols that register buffers with libfabric, and move them by RDMA or as tagged messages. They may
 * use the engine, {@code mtl.rndv} and the transports.
 */
package io.jmpi.mtl.ofi;
