package io.jmpi.runtime.settings;

import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.Rule;
import java.util.List;
import java.util.stream.Stream;

/** Parses the user's rules for choosing algorithms: {@code COLLECTIVE:ALGORITHM[:MAX_BYTES]}, with commas between. */
final class Rules {
    private Rules() {}

    static List<Rule> parse(String text) {
        return Stream.of(text.split(",", -1)).map(Rules::parseOne).toList();
    }

    private static Rule parseOne(String text) {
        String[] words = text.strip().split("\\s*:\\s*", -1);
        if (words.length < 2 || words.length > 3 || words[words.length - 1].isEmpty()) {
            throw new IllegalArgumentException(
                    "\"" + text + "\" is no rule; give one like allReduce:ring or allReduce:doubling:64k");
        }
        Collective collective = find(words[0], List.of(Collective.values()), "a collective");
        Rule rule = Rule.use(collective, find(words[1], collective.algorithms(), "an algorithm of " + collective));
        return words.length == 2 ? rule : rule.upToBytes(Values.bytes(words[2], 0, 1L << 50));
    }

    private static <T> T find(String word, List<T> choices, String what) {
        return choices.stream()
                .filter(choice -> choice.toString().equalsIgnoreCase(word))
                .findFirst()
                .orElseThrow(() ->
                        new IllegalArgumentException("\"" + word + "\" is not " + what + "; give one of " + choices));
    }
}
