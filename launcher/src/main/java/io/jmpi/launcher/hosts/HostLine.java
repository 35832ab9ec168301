package io.jmpi.launcher.hosts;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads {@code [USER@]HOST[:SLOTS] [KEY=VALUE ...]}, the union of what Open MPI and MPICH call a host, and Grid
 * Engine's {@code HOST SLOTS QUEUE [CORES]}.
 */
final class HostLine {
    private static final int MAX_CHARS = 1024;
    private static final String SLOTS = "slots";
    private static final String MAX_SLOTS = "max_slots";
    private static final String USER = "user";
    private static final String PORT = "port";

    /** The last column is never a plain number here, or else LSF's {@code a 4 b 4} would pass for one host. */
    private static final Pattern GRID_ENGINE = Pattern.compile("\\h*+([^\\h=]++)\\h++(\\d++)\\h++[A-Za-z][^\\h=]*+"
            + "(?:\\h++(?:UNDEFINED|<NULL>|\\d++[,-][\\d,:-]++))?\\h*+");

    private final Map<String, String> values = new HashMap<>();

    private HostLine() {}

    /** Errors begin with {@code origin}. */
    static HostEntry parse(String text, String origin) {
        try {
            Matcher columns = GRID_ENGINE.matcher(text);
            return new HostLine()
                    .read(columns.matches() ? columns.group(1) + " slots=" + columns.group(2) : text, origin);
        } catch (IllegalArgumentException e) {
            throw new LaunchException(origin + ": " + e.getMessage(), e);
        }
    }

    private HostEntry read(String text, String origin) {
        if (text.length() > MAX_CHARS) {
            throw new IllegalArgumentException(
                    "an entry has at most " + MAX_CHARS + " characters; write one host on each line");
        }
        List<String> words = List.of(text.replaceAll("\\h+", " ")
                .strip()
                .replaceAll(" ?= ?", "=")
                .replaceAll(" ?: (?=\\d)| :(?=\\d)", ":")
                .split(" ", -1));
        words.subList(1, words.size()).forEach(this::readKeyword);
        String name = withoutSlots(withoutUser(words.getFirst()));
        Host host = new Host(name, values.get(USER), values.containsKey(PORT) ? number(PORT, JobUri.MAX_PORT) : null);

        int maxSlots = count(MAX_SLOTS, HostEntry.UNLIMITED);
        int slots = count(SLOTS, maxSlots == HostEntry.UNLIMITED ? 1 : maxSlots);
        if (slots > maxSlots) {
            throw new IllegalArgumentException(slots + " slots exceed max_slots=" + maxSlots + "; change one of them");
        }
        return new HostEntry(host, slots, values.containsKey(SLOTS) || values.containsKey(MAX_SLOTS), maxSlots, origin);
    }

    private void readKeyword(String word) {
        String[] parts = word.split("=", 2);
        String key = switch (parts[0].toLowerCase(Locale.ROOT).replace('-', '_')) {
            case "slots", "count", "cpu" -> SLOTS;
            case "max_slots", "slots_max", "max_count", "count_max", "max_cpu", "cpu_max" -> MAX_SLOTS;
            case "user", "username", "user_name" -> USER;
            case "port" -> PORT;
            default -> null;
        };
        if (key == null || parts.length == 1) {
            throw new IllegalArgumentException("cannot tell what " + Host.quote(word)
                    + " means; write one host, and after it only slots=N, max_slots=N, user=NAME or port=N");
        }
        put(key, parts[1]);
    }

    private String withoutUser(String word) {
        int at = word.lastIndexOf('@');
        if (at >= 0) {
            put(USER, word.substring(0, at));
        }
        return word.substring(at + 1);
    }

    private String withoutSlots(String word) {
        int colon = word.lastIndexOf(':');
        if (colon < 0 || word.endsWith("]")) {
            return withoutBrackets(word);
        }
        String before = word.substring(0, colon);
        String after = word.substring(colon + 1);
        if (!Host.isIpv6(word)) {
            put(SLOTS, after);
            return withoutBrackets(before);
        }
        if (Host.isIpv6(before) && after.matches("\\d+") && !values.containsKey(SLOTS)) {
            throw new IllegalArgumentException(word + " may be an address, or a shorter one with " + after
                    + " slots; write [" + word + "] or [" + before + "]:" + after);
        }
        return word;
    }

    private static String withoutBrackets(String word) {
        String inside = word.replaceFirst("^\\[(.*)]$", "$1");
        return Host.isIpv6(inside) ? inside : word;
    }

    private void put(String key, String value) {
        String earlier = values.put(key, value);
        if (earlier != null && !earlier.equals(value)) {
            throw new IllegalArgumentException(
                    key + " is given as both " + Host.quote(earlier) + " and " + Host.quote(value) + "; keep one");
        }
    }

    private int count(String key, int fallback) {
        return values.containsKey(key) ? number(key, Mapper.MAX_RANKS) : fallback;
    }

    private int number(String key, int most) {
        String text = values.getOrDefault(key, "");
        int count = text.matches("\\d{1,9}") ? Integer.parseInt(text) : 0;
        if (count < 1 || count > most) {
            throw new IllegalArgumentException(
                    key + " must be a number from 1 to " + most + ", not " + Host.quote(text));
        }
        return count;
    }
}
