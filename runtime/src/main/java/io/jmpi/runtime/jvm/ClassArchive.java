package io.jmpi.runtime.jvm;

import io.jmpi.runtime.wireup.HostId;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The CDS archive that the commands keep for ranks. It serves a JVM whose class path starts with jmpi's libraries. Any
 * other JVM ignores it, so it can cost time but never run stale code.
 */
final class ClassArchive {
    private static final String PROPERTY = "io.jmpi.archive";

    /** Options that clash with an archive. So does a heap of 32 GB, since it turns compressed pointers off. */
    private static final Pattern UNSUITABLE = Pattern.compile(
            "-XX:.*|-Xshare.*|@.*|-Xm[sx](\\d+[tT]|(3[2-9]|[4-9]\\d|\\d{3,})[gG]|\\d{5,}[mM]|\\d{8,}[kK]?)");

    private static final long MAX_HEAP_BYTES = 30L << 30;

    private ClassArchive() {}

    /** Whether a heap of this share of the host's memory has compressed pointers, as the archive needs. */
    static boolean suitsHeap(double percent) {
        return HostId.memoryBytes() * percent / 100 < MAX_HEAP_BYTES;
    }

    /** The options that select the archive. There are none if this process has no archive, or the user's clash. */
    static List<String> options(List<String> usersOptions) {
        String file = System.getProperty(PROPERTY);
        for (String option : usersOptions) {
            if (UNSUITABLE.matcher(option).matches()) {
                return List.of();
            }
        }
        return file == null
                ? List.of()
                : List.of("-XX:SharedArchiveFile=" + file, "-Xlog:cds*=off,aot*=off", "-D" + PROPERTY + "=" + file);
    }
}
