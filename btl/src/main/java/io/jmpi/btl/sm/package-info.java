/**
 * The transports for frames within one host: rings and a shared queue in each rank's shared memory, and a private
 * ring from a rank to itself. This package also holds a rank's segment and its peers, which the one-sided transport in
 * {@code btl.sm.rma} shares. It may use {@code btl.sm.copy}, {@code btl.memory}, {@code btl} and {@code sys}.
 */
package io.jmpi.btl.sm;
