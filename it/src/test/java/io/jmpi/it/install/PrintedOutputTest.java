package io.jmpi.it.install;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.jmpi.it.Jmpirun;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs programs of the manual with the commands that it gives, and compares their output with what it shows. */
class PrintedOutputTest {
    record Example(String page, String source, String command, List<String> output) {
        /** The last word of the command. */
        String fileName() {
            return command.substring(command.lastIndexOf(' ') + 1);
        }

        /** The examples begin a line with the word "Rank" where several ranks print, and so in no fixed order. */
        boolean printsInAnyOrder() {
            return output.stream().allMatch(line -> line.startsWith("Rank "));
        }

        @Override
        public String toString() {
            return page + ": " + command;
        }
    }

    static List<Example> examples() {
        List<Example> examples = new ArrayList<>();
        for (String page : Manual.PAGES_WITH_OUTPUT) {
            List<String> sources = Manual.blocks(page, "java");
            List<String> commands = Manual.blocks(page, "sh");
            List<String> outputs = Manual.blocks(page, "text");
            assertThat(sources)
                    .as("the programs of %s", page)
                    .isNotEmpty()
                    .hasSameSizeAs(commands)
                    .hasSameSizeAs(outputs);
            for (int i = 0; i < sources.size(); i++) {
                examples.add(new Example(
                        page,
                        sources.get(i),
                        commands.get(i).strip(),
                        outputs.get(i).lines().toList()));
            }
        }
        return examples;
    }

    @ParameterizedTest
    @MethodSource("examples")
    void aProgramPrintsWhatItsPageShows(Example example, @TempDir Path folder) throws IOException, URISyntaxException {
        Files.writeString(folder.resolve(example.fileName()), example.source());
        copyJackson(Files.createDirectory(folder.resolve("lib")));

        List<String> lines = Jmpirun.command("sh", "-c", "exec " + example.command())
                .env("PATH", Jmpirun.ROOT.resolve("bin") + ":" + System.getenv("PATH"))
                .env("LC_ALL", "C.UTF-8") // for the decimal point
                .directory(folder)
                .run()
                .assertSuccess()
                .lines();

        if (example.printsInAnyOrder()) {
            assertThat(lines).containsExactlyInAnyOrderElementsOf(example.output());
        } else {
            assertThat(lines).containsExactlyElementsOf(example.output());
        }
    }

    /** Supplies the jars that the example of a custom codec names in its command. */
    private static void copyJackson(Path lib) throws IOException, URISyntaxException {
        for (Class<?> type : List.of(ObjectMapper.class, JsonFactory.class, JsonProperty.class)) {
            Path jar = Path.of(
                    type.getProtectionDomain().getCodeSource().getLocation().toURI());
            Files.copy(jar, lib.resolve(jar.getFileName()));
        }
    }
}
