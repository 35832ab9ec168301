package io.jmpi.launcher.hosts;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Expands Slurm's short forms. What is malformed or too long gets an {@link IllegalArgumentException}. */
final class NodeList {
    /** A comma, ranges in brackets, or the text between those. */
    private static final Pattern TOKEN = Pattern.compile(",|\\[[^\\]]*+]?|[^\\[,]++");

    private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");
    private static final Pattern REPEATED = Pattern.compile("(\\d{1,9})(?:\\(x(\\d{1,9})\\))?");
    private static final int MAX_NAME_CHARS = 253;

    private NodeList() {}

    /** Expands a list such as {@code a,b[001,003-005],rack[0-1]_blade[0-1]}. */
    static List<String> names(String list) {
        List<String> names = new ArrayList<>();
        List<String> stems = List.of("");
        for (Matcher tokens = TOKEN.matcher(list); tokens.find(); ) {
            String token = tokens.group();
            if (token.equals(",")) {
                names.addAll(stems);
                stems = List.of("");
            } else {
                List<String> endings = token.startsWith("[") ? numbers(token) : List.of(token);
                checkCount(names.size() + (long) stems.size() * endings.size());
                stems = product(stems, endings);
            }
        }
        names.addAll(stems);
        return names;
    }

    /** Expands a list such as {@code 2(x3),1}. */
    static List<Integer> counts(String list) {
        List<Integer> counts = new ArrayList<>();
        for (String item : list.split(",", -1)) {
            Matcher parts = match(REPEATED, item, "2 or 2(x3)");
            int times = parts.group(2) == null ? 1 : Integer.parseInt(parts.group(2));
            checkCount((long) counts.size() + times);
            counts.addAll(Collections.nCopies(times, Integer.parseInt(parts.group(1))));
        }
        return counts;
    }

    /** A range's numbers are as wide as its first, with leading zeros. */
    private static List<String> numbers(String inBrackets) {
        if (!inBrackets.endsWith("]")) {
            throw new IllegalArgumentException("a bracket is not closed");
        }
        List<String> numbers = new ArrayList<>();
        for (String range : inBrackets.substring(1, inBrackets.length() - 1).split(",", -1)) {
            Matcher parts = match(RANGE, range, "7 or 01-12");
            int first = Integer.parseInt(parts.group(1));
            int last = parts.group(2) == null ? first : Integer.parseInt(parts.group(2));
            if (last < first) {
                throw new IllegalArgumentException("the range " + range + " runs backwards");
            }
            checkCount(numbers.size() + 1L + last - first);
            for (int number = first; number <= last; number++) {
                String digits = Integer.toString(number);
                numbers.add("0".repeat(Math.max(0, parts.group(1).length() - digits.length())) + digits);
            }
        }
        return numbers;
    }

    private static List<String> product(List<String> stems, List<String> endings) {
        if (stems.getFirst().length() + endings.getFirst().length() > MAX_NAME_CHARS) {
            throw new IllegalArgumentException("a name is over " + MAX_NAME_CHARS + " characters long");
        }
        return stems.stream()
                .flatMap(stem -> endings.stream().map(stem::concat))
                .toList();
    }

    private static Matcher match(Pattern form, String text, String examples) {
        Matcher parts = form.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException(Host.quote(text) + " is not of the form " + examples);
        }
        return parts;
    }

    private static void checkCount(long nodes) {
        if (nodes > HostPool.MAX_HOSTS) {
            throw new IllegalArgumentException("it stands for more than " + HostPool.MAX_HOSTS + " nodes");
        }
    }
}
