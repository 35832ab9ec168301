/**
 * The memory that an operation reads or writes, whether it is an array, a segment, a block of the shared heap or a
 * device's. This package copies between those kinds, and has the one pool of staging buffers. It uses only {@code
 * accelerator} and {@code sys}.
 */
package io.jmpi.btl.memory;
