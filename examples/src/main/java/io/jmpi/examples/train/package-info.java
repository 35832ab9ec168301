/**
 * Data-parallel training of a small model, and a benchmark of gradient averaging. They use only the public API.
 */
package io.jmpi.examples.train;
