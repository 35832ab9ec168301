package io.jmpi.launcher.hosts;

import io.jmpi.launcher.base.LaunchException;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** Reads {@code [USER@]HOST[:SLOTS] [KEY=VALUE ...]}, the union of what Open MPI and MPICH call a host. */
final class HostLine {
    private static final int MAX_CHARS = 1024;

    private enum Key {
        SLOTS,
        MAX_SLOTS,
        USER
    }

    private final Map<Key, String> values = new EnumMap<>(Key.class);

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
        Host host = new Host(withoutSlots(withoutUser(words.getFirst())), values.get(Key.USER));

        int maxSlots = count(Key.MAX_SLOTS, HostEntry.UNLIMITED);
        int slots = count(Key.SLOTS, maxSlots == HostEntry.UNLIMITED ? 1 : maxSlots);
        if (slots > maxSlots) {
            throw new IllegalArgumentException(slots + " slots exceed max_slots=" + maxSlots + "; change one of them");
        }
        return new HostEntry(
                host, slots, values.containsKey(Key.SLOTS) || values.containsKey(Key.MAX_SLOTS), maxSlots, origin);
    }

    private void readKeyword(String word) {
        String[] parts = word.split("=", 2);
        Key key = switch (parts[0].toLowerCase(Locale.ROOT).replace('-', '_')) {
            case "slots", "count", "cpu" -> Key.SLOTS;
            case "max_slots" -> Key.MAX_SLOTS;
            case "user", "username" -> Key.USER;
            default -> null;
        };
        if (key == null || parts.length == 1) {
            throw new IllegalArgumentException("cannot tell what " + HostNames.quote(word)
                    + " means; write one host, and after it only slots=N, max_slots=N or user=NAME");
        }
        put(key, parts[1]);
    }

    private String withoutUser(String word) {
        int at = word.lastIndexOf('@');
        if (at >= 0) {
            put(Key.USER, word.substring(0, at));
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
            put(Key.SLOTS, after);
            return withoutBrackets(before);
        }
        if (Host.isIpv6(before) && after.matches("\\d+") && !values.containsKey(Key.SLOTS)) {
            throw new IllegalArgumentException(word + " may be an address, or a shorter one with " + after
                    + " slots; write [" + word + "] or [" + before + "]:" + after);
        }
        return word;
    }

    private static String withoutBrackets(String word) {
        String inside = word.replaceFirst("^\\[(.*)]$", "$1");
        return Host.isIpv6(inside) ? inside : word;
    }

    private void put(Key key, String value) {
        String earlier = values.put(key, value);
        if (earlier != null && !earlier.equals(value)) {
            throw new IllegalArgumentException(nameOf(key) + " is given as both " + HostNames.quote(earlier) + " and "
                    + HostNames.quote(value) + "; keep one");
        }
    }

    private int count(Key key, int fallback) {
        if (!values.containsKey(key)) {
            return fallback;
        }
        String text = Objects.requireNonNull(values.get(key));
        int count = text.matches("\\d{1,9}") ? Integer.parseInt(text) : 0;
        if (count < 1 || count > Mapper.MAX_RANKS) {
            throw new IllegalArgumentException(
                    nameOf(key) + " must be a number from 1 to " + Mapper.MAX_RANKS + ", not " + HostNames.quote(text));
        }
        return count;
    }

    private static String nameOf(Key key) {
        return key.name().toLowerCase(Locale.ROOT);
    }
}
