package io.jmpi.compat.file;

/** Which way a file access goes. */
public enum Direction {
    READ,
    WRITE
}
