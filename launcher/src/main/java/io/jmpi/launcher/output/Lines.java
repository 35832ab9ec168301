package io.jmpi.launcher.output;

/** Takes what one rank prints on one stream: whole lines, apart from prompts, progress bars and its last line. */
@FunctionalInterface
public interface Lines {
    void write(byte[] bytes, int length);
}
