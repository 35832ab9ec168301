/**
 * The engine: MPI's matching, credits, eager messages and the steps that all rendezvous protocols share. It may use the
 * interfaces in {@code btl} and {@code btl.memory}, but it names no concrete transport or protocol.
 */
package io.jmpi.mtl;
