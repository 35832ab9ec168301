package io.jmpi.it.install;

import io.jmpi.it.Jmpirun;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The code in the README and the guides. */
final class Manual {
    private Manual() {}

    static List<String> pages() throws IOException {
        try (Stream<Path> docs = Files.list(Jmpirun.ROOT.resolve("docs"))) {
            return Stream.concat(Stream.of("README.md"), docs.map(page -> "docs/" + page.getFileName()))
                    .filter(page -> page.endsWith(".md"))
                    .sorted()
                    .toList();
        }
    }

    static String text(String page) {
        try {
            return Files.readString(Jmpirun.ROOT.resolve(page));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<String> blocks(String page, String language) {
        return Pattern.compile("(?ms)^```" + language + "\n(.*?)^```")
                .matcher(text(page))
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    static boolean isProgram(String block) {
        return block.startsWith("import ");
    }
}
