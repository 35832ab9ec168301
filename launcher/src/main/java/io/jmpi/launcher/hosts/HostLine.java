package io.jmpi.launcher.hosts;

import io.jmpi.launcher.base.LaunchException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads {@code [USER@]HOST[:SLOTS] [KEY=VALUE ...]}, the union of what Open MPI and MPICH call a host. */
final class HostLine {
    private static final int MAX_CHARS = 1024;
    private static final String SLOTS = "slots";
    private static final String MAX_SLOTS = "max_slots";
    private static final String USER = "user";

    private final Map<String, String> values = new HashMap<>();

    private HostLine() {}

    /** Errors begin with {@code origin}. */
    static HostEntry parse(String text, String origin) {
        try {
            return new HostLine().read(text, origin);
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
        Host host = new Host(withoutSlots(withoutUser(words.getFirst())), values.get(USER));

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
            case "max_slots" -> MAX_SLOTS;
            case "user", "username" -> USER;
            default -> null;
        };
        if (key == null || parts.length == 1) {
            throw new IllegalArgumentException("cannot tell what " + Host.quote(word)
                    + " means; write one host, and after it only slots=N, max_slots=N or user=NAME");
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
        String text = values.get(key);
        if (text == null) {
            return fallback;
        }
        int count = text.matches("\\d{1,9}") ? Integer.parseInt(text) : 0;
        if (count < 1 || count > Mapper.MAX_RANKS) {
            throw new IllegalArgumentException(
                    key + " must be a number from 1 to " + Mapper.MAX_RANKS + ", not " + Host.quote(text));
        }
        return count;
    }
}
