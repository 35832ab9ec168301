/**
 * The API of jmpi, which starts at {@link io.jmpi.Mpi}. Its classes check their arguments, build results, and leave the
 * work to the packages under {@code io.jmpi.runtime}. It may use those up to {@code runtime.bridge}. Of this package,
 * they may use only the exception types.
 */
package io.jmpi;
