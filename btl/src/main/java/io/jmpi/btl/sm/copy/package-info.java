/**
 * The means by which one process reaches the memory of another on the same host: its files and mappings of its heap.
 * The exposure table lets the owner take that memory back at any time. This package knows nothing of frames or windows,
 * and may use {@code btl.memory} and {@code sys}.
 */
package io.jmpi.btl.sm.copy;
