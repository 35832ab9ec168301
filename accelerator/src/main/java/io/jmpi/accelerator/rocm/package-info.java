/** AMD's GPUs, through HIP and the HSA runtime. It uses only {@code accelerator} and {@code sys}. */
package io.jmpi.accelerator.rocm;
