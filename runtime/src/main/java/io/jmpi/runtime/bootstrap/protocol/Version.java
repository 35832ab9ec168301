package io.jmpi.runtime.bootstrap.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** The version of jmpi, which all ranks of a job must share. */
public final class Version {
    private Version() {}

    /** The version that the build recorded, or "unknown" if these classes were repackaged without that record. */
    public static String current() {
        try (InputStream in = Version.class.getResourceAsStream("version.txt")) {
            return in == null ? "unknown" : new String(in.readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
