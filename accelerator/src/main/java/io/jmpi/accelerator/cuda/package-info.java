/** NVIDIA's GPUs, through CUDA's driver API. It uses only {@code accelerator} and {@code sys}. */
package io.jmpi.accelerator.cuda;
