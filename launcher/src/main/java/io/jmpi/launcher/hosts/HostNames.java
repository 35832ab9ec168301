package io.jmpi.launcher.hosts;

import java.util.regex.Pattern;

/** What names may look like, and how to show one that does not. */
final class HostNames {
    static final Pattern PLAIN = Pattern.compile("\\w[\\w.-]{0,252}");
    static final Pattern USER = Pattern.compile("\\w[\\w.@-]{0,252}");
    static final Pattern IPV6 = Pattern.compile("[\\p{XDigit}:.]{2,45}");

    private static final int MAX_QUOTED_CHARS = 60;

    private HostNames() {}

    /** Shortens the text, and spells out the characters that would be invisible or act on a terminal. */
    static String quote(String text) {
        StringBuilder quoted = new StringBuilder("'");
        text.codePoints()
                .limit(MAX_QUOTED_CHARS)
                .forEach(c -> quoted.append(c >= ' ' && c <= '~' ? Character.toString(c) : "<U+%04X>".formatted(c)));
        return quoted + (text.length() > MAX_QUOTED_CHARS ? "...'" : "'");
    }
}
