/**
 * Data-parallel training: averaging gradients during the backward pass, broadcasting parameters, and sharding a data
 * set. It is built on the API in {@code io.jmpi}, and may use the packages below that, such as the runtime's
 * kernels, which compress gradients.
 */
package io.jmpi.train;
