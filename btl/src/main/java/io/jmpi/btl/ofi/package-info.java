/**
 * The transports over libfabric: one for frames and long payloads, and one for one-sided access. Each uses an endpoint
 * on every NIC of its rank, and on EFA they share those. It may use the ofi packages, btl, btl.memory and btl.rma, and
 * what those use.
 */
package io.jmpi.btl.ofi;
