/**
 * Turns MPI's buffer, count and datatype arguments into the runtime's buffers, and checks that they suit each other. Of
 * this module it uses only {@code base}.
 */
package io.jmpi.compat.data;
