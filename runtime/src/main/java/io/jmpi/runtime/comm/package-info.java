/**
 * What all calls of a communicator share: its members and context ids, long waits with their hang reports, fault
 * tolerance, and the rank's allocations.
 * {@link io.jmpi.runtime.comm.RankContext} is all that this package and those above it, up to {@code
 * runtime.p2p}, know of their rank. It may use the engine, and the runtime's packages up to {@code runtime.wireup}.
 */
package io.jmpi.runtime.comm;
