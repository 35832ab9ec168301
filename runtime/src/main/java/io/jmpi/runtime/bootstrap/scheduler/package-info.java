/**
 * Joins a job that Slurm, another MPI's launcher or torchrun has started, through PMI, PMIx or environment variables.
 * Rank 0 then hosts the coordinator. It may use the bootstrap's protocol, server and client.
 */
package io.jmpi.runtime.bootstrap.scheduler;
