package io.jmpi.launcher.output;

/** Takes what one rank prints on one stream: whole lines, unless the rank pauses or ends within one. */
@FunctionalInterface
public interface Lines {
    void write(byte[] bytes, int length);
}
