/**
 * MPI's communicators, send modes, collectives and windows, on top of the runtime's. Of this module it uses {@code
 * base} and {@code data}.
 */
package io.jmpi.compat.comm;
