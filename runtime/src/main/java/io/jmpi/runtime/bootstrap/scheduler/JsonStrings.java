package io.jmpi.runtime.bootstrap.scheduler;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Picks host names out of JSON, for which the JDK has no parser. Strings are returned as they are written, since a host
 * name needs no escapes. Text that is cut short or is no JSON gets an {@link IllegalArgumentException}.
 */
final class JsonStrings {
    /** A string with the colon that would make it a key, a bracket, or something that is of no interest. */
    private static final Pattern TOKEN =
            Pattern.compile("\\G\\s*+(?:\"((?:[^\"\\\\]++|\\\\.)*+)\"\\s*+(:)?|([\\[{])|([\\]}])|,|[\\w.+-]++)\\s*+");

    private static final String WRAPPER = "array";

    private JsonStrings() {}

    static List<String> ofArray(String json) {
        if (!json.startsWith("[")) {
            throw new IllegalArgumentException("it is no JSON array");
        }
        return ofObject("{\"" + WRAPPER + "\":" + json + "}").getOrDefault(WRAPPER, List.of());
    }

    /** All strings in the value of each member of the outermost object. */
    static Map<String, List<String>> ofObject(String json) {
        Map<String, List<String>> members = new HashMap<>();
        List<String> strings = new ArrayList<>();
        int depth = 0;
        int end = 0;
        for (Matcher token = TOKEN.matcher(json); token.find(); end = token.end()) {
            if (token.group(3) != null) {
                depth++;
            } else if (token.group(4) != null) {
                depth--;
            } else if (token.group(2) != null && depth == 1) {
                strings = new ArrayList<>();
                members.put(token.group(1), strings);
            } else if (token.group(1) != null && token.group(2) == null) {
                strings.add(token.group(1));
            }
        }
        if (depth != 0 || end != json.length() || members.isEmpty()) {
            throw new IllegalArgumentException("it is cut short, or is not JSON");
        }
        return members;
    }
}
