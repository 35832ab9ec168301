/**
 * One-sided access between the ranks of one host, which the origin carries out alone. It shares its peers with the
 * transport for frames. It may use {@code btl.sm}, {@code btl.sm.copy}, {@code btl.rma} and the packages below those.
 */
package io.jmpi.btl.sm.rma;
