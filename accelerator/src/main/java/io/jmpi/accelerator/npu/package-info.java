/** AWS Neuron and Intel Gaudi, whose memory only a NIC can read. It uses only {@code accelerator} and {@code sys}. */
package io.jmpi.accelerator.npu;
