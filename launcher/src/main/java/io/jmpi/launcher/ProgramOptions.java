package io.jmpi.launcher;

import io.jmpi.launcher.base.LaunchException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The options that each program of a job may have for itself. */
@Command(sortOptions = false)
final class ProgramOptions {
    @Option(
            names = {"-n", "-np"},
            paramLabel = "N",
            description = "The number of ranks, which may exceed the number of cores.")
    @Nullable
    Integer ranks;

    @Option(
            names = {"-H", "--host", "--hosts"},
            paramLabel = "HOST[:SLOTS],...",
            description = "Where to run.")
    List<String> hosts = new ArrayList<>();

    @Option(
            names = "-x",
            paramLabel = "NAME[=VALUE]",
            description = "Set a variable for the ranks, or pass it on to other hosts. May be repeated.")
    private List<String> exports = new ArrayList<>();

    @Option(names = "--env", paramLabel = "NAME VALUE", description = "Set a variable for this program alone.")
    private List<String> ownExports = new ArrayList<>();

    @Option(
            names = {"--wdir", "--wd"},
            paramLabel = "FOLDER",
            description = "The ranks' working directory. Default: this one.")
    @Nullable
    Path directory;

    /** The variables that {@code -x} sets or passes on. */
    Map<String, String> variables() {
        return parse(exports);
    }

    Map<String, String> ownVariables() {
        return parse(ownExports);
    }

    static Map<String, String> parse(List<String> exports) {
        Map<String, String> variables = new LinkedHashMap<>();
        for (String export : exports) {
            String[] parts = export.split("=", 2);
            String name = parts[0];
            if (!name.matches("[^\\s-]\\S*")) {
                throw new LaunchException("-x takes NAME or NAME=VALUE, and '" + name + "' is no variable's name");
            }
            String value = parts.length == 2 ? parts[1] : System.getenv(name);
            if (value == null) {
                Commands.warn("-x " + name + " has no effect, since that variable is not set");
            } else {
                variables.put(name, value);
            }
        }
        return variables;
    }
}
