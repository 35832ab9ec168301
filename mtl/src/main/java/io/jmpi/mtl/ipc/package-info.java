/**
 * Direct access between the GPUs of a host, through their driver's IPC. It may use the engine and the shared-memory
 * transport.
 */
package io.jmpi.mtl.ipc;
