package io.jmpi.it;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;

/** Runs commands on a pseudo-terminal. */
public final class Terminal {
    private Terminal() {}

    /** A command whose three streams are a terminal. The result's stdout holds all that was written there. */
    public static Jmpirun command(String... words) {
        String quoted = Stream.of(words)
                .map(word -> "'" + word.replace("'", "'\\''") + "'")
                .collect(joining(" "));
        return Jmpirun.command("script", "--quiet", "--return", "--command", quoted, "/dev/null")
                .env("SHELL", "/bin/sh");
    }
}
