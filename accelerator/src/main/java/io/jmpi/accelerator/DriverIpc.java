package io.jmpi.accelerator;

/** A driver's calls by which one process opens the device memory of another. */
public interface DriverIpc {}
