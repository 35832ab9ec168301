/**
 * MPI-IO: files, views and file pointers. Of this module it uses {@code base}, {@code data} and {@code comm}.
 */
package io.jmpi.compat.file;
