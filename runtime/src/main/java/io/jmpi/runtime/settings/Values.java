package io.jmpi.runtime.settings;

import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.Rule;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** Parses the values of settings. Each complaint completes the sentence "the value is wrong: ...". */
final class Values {
    private static final String UNITS = "kmg";

    private Values() {}

    static String oneOf(String text, List<String> choices) {
        return find(text, choices, "available");
    }

    static Set<String> someOf(String text, List<String> choices) {
        Set<String> chosen = new HashSet<>();
        for (String word : text.split(",", -1)) {
            String choice = word.strip().toLowerCase(Locale.ROOT);
            if (!choices.contains(choice)) {
                throw new IllegalArgumentException("\"" + choice + "\" is not available; give one or more of "
                        + String.join(", ", choices) + ", with commas between");
            }
            chosen.add(choice);
        }
        return Set.copyOf(chosen);
    }

    /** Reads distinct names, with commas between, and keeps their order. */
    static List<String> names(String text) {
        List<String> names = Stream.of(text.split(",", -1)).map(String::strip).toList();
        Set<String> seen = new HashSet<>();
        for (String name : names) {
            if (name.isEmpty() || !seen.add(name)) {
                throw new IllegalArgumentException((name.isEmpty() ? "a name is empty" : name + " is there twice")
                        + "; give each name once, with commas between. jmpi info lists the names");
            }
        }
        return names;
    }

    static boolean truth(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "on", "yes", "1" -> true;
            case "false", "off", "no", "0" -> false;
            default -> throw new IllegalArgumentException("give true or false");
        };
    }

    static long number(String text, long min, long max) {
        return scaled(text, 1, min, max, "a whole number from " + min + " to " + max);
    }

    static long bytes(String text, long min, long max) {
        String expected = "a size from " + min + " to " + max + " bytes, which may end in k, m or g";
        int unit = UNITS.indexOf(Character.toLowerCase(text.charAt(text.length() - 1))) + 1;
        return scaled(unit == 0 ? text : text.substring(0, text.length() - 1), 1L << (10 * unit), min, max, expected);
    }

    static long powerOfTwo(long value) {
        if (Long.bitCount(value) != 1) {
            throw new IllegalArgumentException("give a power of two, such as " + Long.highestOneBit(value));
        }
        return value;
    }

    /** Reads {@code COLLECTIVE:ALGORITHM[:MAX_BYTES]}, with commas between. */
    static List<Rule> rules(String text) {
        return Stream.of(text.split(",", -1)).map(Values::rule).toList();
    }

    private static Rule rule(String text) {
        String[] words = text.strip().split("\\s*:\\s*", -1);
        if (words.length < 2 || words.length > 3 || words[words.length - 1].isEmpty()) {
            throw new IllegalArgumentException(
                    "\"" + text + "\" is no rule; give one like allReduce:ring or allReduce:doubling:64k");
        }
        Collective collective = find(words[0], List.of(Collective.values()), "a collective");
        Rule rule = Rule.use(collective, find(words[1], collective.algorithms(), "an algorithm of " + collective));
        return words.length == 2 ? rule : rule.upToBytes(bytes(words[2], 0, 1L << 50));
    }

    private static <T> T find(String word, List<T> choices, String what) {
        return choices.stream()
                .filter(choice -> choice.toString().equalsIgnoreCase(word))
                .findFirst()
                .orElseThrow(() ->
                        new IllegalArgumentException("\"" + word + "\" is not " + what + "; give one of " + choices));
    }

    private static long scaled(String digits, long scale, long min, long max, String expected) {
        long value;
        try {
            value = Math.multiplyExact(Long.parseLong(digits), scale);
        } catch (NumberFormatException | ArithmeticException e) {
            throw new IllegalArgumentException("give " + expected, e);
        }
        if (value < min || value > max) {
            throw new IllegalArgumentException("give " + expected);
        }
        return value;
    }
}
