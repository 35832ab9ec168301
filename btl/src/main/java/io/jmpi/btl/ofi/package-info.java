/**
 * The transports over libfabric: one for frames and tagged transfers, and one for one-sided access. Each has an
 * endpoint of its own. It may use the ofi packages, btl, btl.memory and btl.rma, and what those use.
 */
package io.jmpi.btl.ofi;
