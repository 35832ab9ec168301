package io.jmpi.launcher.output;

/** One of a process's two outputs. */
public enum Stream {
    STDOUT("stdout"),
    STDERR("stderr");

    private final String title;

    Stream(String title) {
        this.title = title;
    }

    @Override
    public String toString() {
        return title;
    }
}
