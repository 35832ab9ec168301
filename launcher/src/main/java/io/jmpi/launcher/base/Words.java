package io.jmpi.launcher.base;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a command into words and quotes words, as a shell does. Nothing is expanded. */
public final class Words {
    private static final Pattern WORD =
            Pattern.compile("\\G[\\h\\v]*+(?!#)((?:[^\\h\\v'\"]++|'[^']*+'|\"[^\"]*+\")++)");

    private Words() {}

    /**
     * Splits at spaces outside quotes. A word that begins with {@code #} starts a comment.
     *
     * @throws IllegalArgumentException if a quote is not closed
     */
    public static List<String> split(String command) {
        List<String> words = new ArrayList<>();
        int end = 0;
        for (Matcher word = WORD.matcher(command); word.find(); end = word.end()) {
            words.add(word.group(1).replaceAll("'([^']*)'|\"([^\"]*)\"", "$1$2"));
        }
        if (!command.substring(end).matches("(?s)[\\h\\v]*+(#.*)?")) {
            throw new IllegalArgumentException("a quote is not closed");
        }
        return words;
    }

    /** Makes any text one word for {@code sh}. */
    public static String quote(String text) {
        return "'" + text.replace("'", "'\\''") + "'";
    }
}
