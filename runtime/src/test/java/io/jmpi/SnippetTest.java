package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compiles every snippet in the Javadoc of this module's public packages. The variables and methods that a snippet may
 * take for granted are declared in {@code src/test/resources/snippets/Scaffold.java}.
 */
class SnippetTest {
    private static final Path MODULE = Path.of(System.getProperty("jmpi.test.root"), "runtime");
    private static final List<String> PACKAGES = List.of("io/jmpi", "io/jmpi/train");
    private static final Pattern OPENING = Pattern.compile("\\{@snippet\\b[^:}]*:");

    @TempDir
    Path work;

    /** The code of one snippet, and the line of its file on which the snippet opens. */
    private record Snippet(String file, long line, String code) {}

    @Test
    void everySnippetCompiles() throws IOException {
        List<Snippet> snippets = new ArrayList<>();
        for (String name : PACKAGES) {
            try (Stream<Path> files = Files.list(MODULE.resolve("src/main/java").resolve(name))) {
                for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                    snippets.addAll(snippetsIn(name + "/" + file.getFileName(), Files.readString(file)));
                }
            }
        }

        assertThat(snippets)
                .extracting(Snippet::file)
                .contains("io/jmpi/package-info.java", "io/jmpi/Communicator.java", "io/jmpi/train/ElasticLoop.java");
        assertThat(errorsIn(snippets))
                .as("errors in snippets; declare what they take for granted in snippets/Scaffold.java")
                .isEmpty();
    }

    @Test
    void aBrokenSnippetIsReportedWithItsLine() throws IOException {
        String source = """
                /**
                 * {@snippet :
                 * if (world.rank() == 0) {
                 *     world.barrier();
                 * }
                 * world.noSuchCall();
                 * }
                 */
                """;

        assertThat(errorsIn(snippetsIn("Broken.java", source))).contains("Broken.java:6:", "noSuchCall");
    }

    /** As in Javadoc, a snippet ends at the brace that balances its opening one. */
    private static List<Snippet> snippetsIn(String file, String source) {
        List<Snippet> snippets = new ArrayList<>();
        Matcher opening = OPENING.matcher(source);
        while (opening.find()) {
            int end = opening.end();
            for (int depth = 1; depth > 0; end++) {
                assertThat(end).as("the end of a snippet in " + file).isLessThan(source.length());
                if (source.charAt(end) == '{') {
                    depth++;
                } else if (source.charAt(end) == '}') {
                    depth--;
                }
            }
            String code = source.substring(opening.end(), end - 1).replaceAll("(?m)^ *\\*", "");
            snippets.add(
                    new Snippet(file, source.substring(0, opening.end()).lines().count(), code));
        }
        return snippets;
    }

    /** Returns what the compiler has printed if it fails, and otherwise an empty string. */
    private String errorsIn(List<Snippet> snippets) throws IOException {
        Path scaffold = MODULE.resolve("src/test/resources/snippets/Scaffold.java");
        List<String> imports = new ArrayList<>(Files.readAllLines(scaffold));
        imports.removeIf(line -> !line.startsWith("import "));
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-d", work.toString(), scaffold.toString()));
        arguments.addAll(List.of("-classpath", System.getProperty("java.class.path")));
        for (Snippet snippet : snippets) {
            String name = "Snippet" + arguments.size();
            // The empty lines make the compiler's line numbers those of the snippet's own file.
            String text = "\n".repeat((int) snippet.line() - 1) + String.join(" ", imports) + " abstract class " + name
                    + " extends Scaffold { void snippet() throws Exception {" + snippet.code() + "}}";
            Path file = work.resolve(name, snippet.file());
            Files.createDirectories(file.getParent());
            arguments.add(Files.writeString(file, text).toString());
        }
        StringWriter output = new StringWriter();
        PrintWriter writer = new PrintWriter(output, true);
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        return javac.run(writer, writer, arguments.toArray(new String[0])) == 0 ? "" : "javac failed: " + output;
    }
}
