/**
 * An endpoint of libfabric, with its sends, receives, one-sided calls and completion queue. It knows nothing of frames
 * or ranks. It may use sys, accelerator and the packages below this one.
 */
package io.jmpi.ofi;
