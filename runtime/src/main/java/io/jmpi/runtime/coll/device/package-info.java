/**
 * The collective component for the GPUs of one host. Each rank's kernels read the other ranks' buffers where they lie.
 * It may use {@code runtime.coll.schedule}, for what the ranks tell each other, and all that lies below that.
 */
package io.jmpi.runtime.coll.device;
