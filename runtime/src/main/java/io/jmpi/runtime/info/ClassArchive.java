package io.jmpi.runtime.info;

import io.jmpi.runtime.wireup.HostId;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The archive of classes (the JDK's CDS) that the commands keep for ranks. It serves a JVM whose class path starts with
 * jmpi's libraries. Any other passes over it, so it can cost time but never run stale code.
 */
public final class ClassArchive {
    private static final String PROPERTY = "io.jmpi.archive";

    /** Options that clash with an archive, or that widen pointers so that it would shut out the JDK's own. */
    private static final Pattern UNSUITABLE = Pattern.compile(
            "-XX:.*|-Xshare.*|@.*|-Xm[sx](\\d+[tT]|(3[2-9]|[4-9]\\d|\\d{3,})[gG]|\\d{5,}[mM]|\\d{8,}[kK]?)");

    private static final long MAX_HEAP_BYTES = 30L << 30;

    private ClassArchive() {}

    /** Whether a heap of this share of the host's memory has the narrow pointers that the archive was made with. */
    public static boolean suitsHeap(double percent) {
        return HostId.memoryBytes() * percent / 100 < MAX_HEAP_BYTES;
    }

    /**
     * What has this JDK start from the archive. None if this process knows of none, or the user's options forbid it.
     */
    public static List<String> options(List<String> usersOptions) {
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
