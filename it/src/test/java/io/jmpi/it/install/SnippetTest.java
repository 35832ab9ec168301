package io.jmpi.it.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Compiles every snippet in the Javadoc of the public packages that need nothing but jmpi. The variables and methods
 * that a snippet may take for granted are declared in the scaffolds in {@code src/test/resources/snippets}.
 */
class SnippetTest {
    private static final Pattern OPENING = Pattern.compile("\\{@snippet\\b[^:}]*:");

    @TempDir
    Path work;

    /** The code of one snippet, and the line of its file on which the snippet opens. */
    private record Snippet(String file, long line, String code) {}

    @ParameterizedTest
    @CsvSource({
        "runtime/src/main/java/io/jmpi, Communicator.java, jmpi",
        "runtime/src/main/java/io/jmpi/train, ElasticLoop.java, jmpi",
        "compat/src/main/java/mpi, Comm.java, mpi"
    })
    void everySnippetCompiles(String folder, String mainClass, String scaffold) throws IOException {
        List<Snippet> snippets = new ArrayList<>();
        try (Stream<Path> files = Files.list(Jmpirun.ROOT.resolve(folder))) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                snippets.addAll(snippetsIn(file.getFileName().toString(), Files.readString(file)));
            }
        }

        assertThat(snippets).extracting(Snippet::file).contains(mainClass);
        assertThat(errorsIn(snippets, scaffold))
                .as("errors in snippets; declare what they take for granted in snippets/%s/Scaffold.java", scaffold)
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

        assertThat(errorsIn(snippetsIn("Broken.java", source), "jmpi")).contains("Broken.java:6:", "noSuchCall");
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
    private String errorsIn(List<Snippet> snippets, String scaffoldName) throws IOException {
        Path scaffold = Jmpirun.ROOT.resolve("it/src/test/resources/snippets/" + scaffoldName + "/Scaffold.java");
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
