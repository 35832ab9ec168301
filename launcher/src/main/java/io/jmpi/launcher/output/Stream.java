package io.jmpi.launcher.output;

/** One of a process's two outputs. */
public enum Stream {
    STDOUT,
    STDERR;

    @Override
    public String toString() {
        return this == STDOUT ? "stdout" : "stderr";
    }
}
