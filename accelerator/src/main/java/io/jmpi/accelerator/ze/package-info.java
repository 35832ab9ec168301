/** Intel's GPUs, through Level Zero. It uses only {@code accelerator} and {@code sys}. */
package io.jmpi.accelerator.ze;
