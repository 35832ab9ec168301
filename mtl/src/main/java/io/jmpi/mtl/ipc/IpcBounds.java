package io.jmpi.mtl.ipc;

/** How much of other processes' device memory stays open in case it is used again. What is in use may exceed it. */
public record IpcBounds(int entries, long bytes) {}
