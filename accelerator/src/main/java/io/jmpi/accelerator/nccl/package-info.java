/**
 * The binding to NVIDIA's NCCL and to AMD's RCCL, which has the same interface. It uses only {@code accelerator} and
 * {@code sys}.
 */
package io.jmpi.accelerator.nccl;
