/**
 * What windows need of a one-sided transport: exposing memory, and putting to, getting from and updating a peer's. No
 * call waits for a peer. {@code btl.sm.rma} and {@code btl.ofi} implement it. It may use {@code btl}, {@code
 * btl.memory} and the modules below them.
 */
package io.jmpi.btl.rma;
