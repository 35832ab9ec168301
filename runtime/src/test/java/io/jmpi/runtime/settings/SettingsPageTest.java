package io.jmpi.runtime.settings;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Generates the table in {@code docs/settings.md} from the declarations. */
class SettingsPageTest {
    private static final String HEADER = "| Setting | Meaning |\n|---|---|\n";

    @Test
    void thePageHasTheTableThatTheDeclarationsGive() throws IOException {
        Path page = Path.of(System.getProperty("jmpi.test.root"), "docs/settings.md");
        String table = Setting.all().stream()
                .map(setting -> "| `" + setting.name() + "` | " + setting.help() + " |\n")
                .collect(Collectors.joining("", HEADER, ""));
        String before = Files.readString(page);
        Path generated = Path.of("target/settings.md").toAbsolutePath();

        Files.writeString(
                generated, before.replaceFirst("(?m)^\\| Setting \\|.*\n(\\|.*\n)*", Matcher.quoteReplacement(table)));

        assertThat(before)
                .as("to bring it up to date: cp %s %s", generated, page)
                .contains(table + "\n");
    }
}
