/**
 * The rank's lock, and how waiting threads poll, yield and sleep. It may use the interfaces in {@code btl}, and knows
 * nothing of messages.
 */
package io.jmpi.mtl.progress;
