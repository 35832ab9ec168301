/**
 * The collective component that hands long calls on GPUs to NCCL or RCCL. It may use {@code runtime.coll.schedule}, by
 * which its ranks agree, and all that lies below that.
 */
package io.jmpi.runtime.coll.nccl;
