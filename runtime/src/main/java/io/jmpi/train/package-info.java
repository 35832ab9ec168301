/**
 * Data-parallel training: averaging gradients during the backward pass, broadcasting parameters, and sharding a data
 * set. It is built on the API in {@code io.jmpi}, and uses the runtime's kernels to compress gradients.
 */
package io.jmpi.train;
