package io.jmpi.it.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compiles and runs every block of Java in the manual that needs only jmpi, and follows its links. The programs whose
 * output the manual shows are left to {@link PrintedOutputTest}.
 */
class ManualTest {
    @TempDir
    Path folder;

    @Test
    void everyFragmentRunsInItsPlaceInTheScaffold() throws IOException {
        String program = Files.readString(Jmpirun.ROOT.resolve("it/src/test/resources/Scaffold.java"));
        for (String page : Manual.pagesWithoutFrameworks()) {
            List<String> blocks = Manual.blocks(page, "java");
            for (int index = 0; index < blocks.size(); index++) {
                String mark = "// " + page + " " + (index + 1) + "\n";
                assertThat(Manual.isProgram(blocks.get(index)) || program.contains(mark))
                        .as("Scaffold.java has %s", mark)
                        .isTrue();
                program = program.replace(mark, blocks.get(index));
            }
        }
        assertThat(program).doesNotContainPattern("// \\S+\\.md");
        Path source = Files.writeString(
                Files.createDirectory(folder.resolve("manual")).resolve("Scaffold.java"), program);

        Jmpirun.Result result = Jmpirun.java("-ea", "-cp", System.getProperty("java.class.path"), source.toString())
                .env(
                        "LD_LIBRARY_PATH",
                        Jmpirun.ROOT.resolve("it/target/doubles/drivers").toString())
                .run();

        assertThat(result.assertSuccess().stdout()).isEqualTo("All fragments ran\n");
    }

    @Test
    void everyWholeProgramWithoutPrintedOutputRuns() throws IOException {
        StringBuilder output = new StringBuilder();
        for (String page : Manual.pagesWithoutFrameworks()) {
            if (Manual.PAGES_WITH_OUTPUT.contains(page)) {
                continue;
            }
            for (String block : Manual.blocks(page, "java").stream()
                    .filter(Manual::isProgram)
                    .toList()) {
                Path source = Files.writeString(folder.resolve("Main.java"), block);
                output.append(Jmpirun.of("-n", "2", source.toString())
                        .run()
                        .assertSuccess()
                        .stdout());
            }
        }
        assertThat(output.toString()).contains("y = 3 x + 1", "from 7 to 7\nfrom 7 to 7\n", "Rank 1 got 0");
    }

    @Test
    void everyLinkLeadsToAFileAndAHeading() throws IOException {
        for (String page : Manual.pages()) {
            for (MatchResult link : Pattern.compile("]\\((?!https:)([^)#]*)#?([^)]*)\\)")
                    .matcher(Manual.text(page))
                    .results()
                    .toList()) {
                String target = link.group(1).isEmpty()
                        ? page
                        : Path.of(page).resolveSibling(link.group(1)).toString();
                assertThat(Jmpirun.ROOT.resolve(target))
                        .as("a link in %s", page)
                        .exists();
                if (!link.group(2).isEmpty()) {
                    assertThat(anchors(target))
                            .as("%s in %s", link.group(), page)
                            .contains(link.group(2));
                }
            }
        }
    }

    private static List<String> anchors(String page) {
        return Manual.text(page)
                .lines()
                .filter(line -> line.startsWith("#"))
                .map(heading -> heading.toLowerCase(Locale.ROOT)
                        .replaceAll("[^a-z0-9 _-]", "")
                        .strip()
                        .replace(' ', '-'))
                .toList();
    }
}
