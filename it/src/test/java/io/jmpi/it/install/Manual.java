package io.jmpi.it.install;

import io.jmpi.it.Jmpirun;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The code in the README and the guides. */
public final class Manual {
    /** The code on these pages needs a framework, so the tests of that framework's artifact run it. */
    private static final Set<String> FRAMEWORK_PAGES = Set.of("docs/djl.md", "docs/spark.md");

    /** Each program on these pages comes with its command and its output, so {@link PrintedOutputTest} runs it. */
    static final List<String> PAGES_WITH_OUTPUT = List.of("docs/tutorial.md", "docs/values.md", "docs/task-farm.md");

    private Manual() {}

    static List<String> pages() throws IOException {
        try (Stream<Path> docs = Files.list(Jmpirun.ROOT.resolve("docs"))) {
            return Stream.concat(Stream.of("README.md"), docs.map(page -> "docs/" + page.getFileName()))
                    .filter(page -> page.endsWith(".md"))
                    .sorted()
                    .toList();
        }
    }

    /** The pages whose code needs nothing but jmpi. */
    static List<String> pagesWithoutFrameworks() throws IOException {
        return pages().stream().filter(page -> !FRAMEWORK_PAGES.contains(page)).toList();
    }

    public static String text(String page) {
        try {
            return Files.readString(Jmpirun.ROOT.resolve(page));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static List<String> blocks(String page, String language) {
        return Pattern.compile("(?ms)^```" + language + "\n(.*?)^```")
                .matcher(text(page))
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    public static boolean isProgram(String block) {
        return block.startsWith("import ");
    }
}
