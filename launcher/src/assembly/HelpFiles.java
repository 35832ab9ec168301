import static java.util.stream.Collectors.joining;

import io.jmpi.examples.bench.Bench;
import io.jmpi.launcher.Jmpi;
import io.jmpi.launcher.Jmpirun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.UsageMessageSpec;
import picocli.codegen.docgen.manpage.ManPageGenerator;

/**
 * Has picocli write the commands' shell completion, and their man pages as AsciiDoc. The build runs this file with a
 * folder and jmpi's version.
 */
final class HelpFiles {
    public static void main(String[] args) throws IOException {
        Path folder = Path.of(args[0]);
        CommandLine jmpirun = new CommandLine(Jmpirun.class);
        CommandLine jmpi = new CommandLine(Jmpi.class);
        // jmpi hands the arguments of bench to the benchmarks' own parser, so its subcommand declares no options.
        CommandSpec bench = jmpi.getSubcommands().get("bench").getCommandSpec();
        CommandSpec benchmarks = Bench.commandLine().getCommandSpec();
        bench.usageMessage().description(benchmarks.usageMessage().description()[0]);
        bench.usageMessage().footer("The options of jmpirun(1) apply too.");
        benchmarks.positionalParameters().forEach(bench::addPositional);
        addOptions(benchmarks, bench);

        for (CommandLine command : List.of(jmpirun, jmpi)) {
            Stream.concat(Stream.of(command), command.getSubcommands().values().stream())
                    .forEach(page -> prepare(page.getCommandSpec(), args[1]));
            ManPageGenerator.generateManPage(
                    folder.resolve("adoc").toFile(), null, new boolean[0], true, command.getCommandSpec());
        }

        addOptions(jmpirun.getCommandSpec(), bench);
        Path completions = Files.createDirectories(folder.resolve("share/bash-completion/completions"));
        for (CommandLine command : List.of(jmpirun, jmpi)) {
            String name = command.getCommandName();
            Files.writeString(completions.resolve(name), AutoComplete.bash(name, command));
        }
    }

    private static void addOptions(CommandSpec from, CommandSpec to) {
        for (OptionSpec option : from.options()) {
            String[] free = Stream.of(option.names())
                    .filter(name -> !to.optionsMap().containsKey(name))
                    .toArray(String[]::new);
            if (free.length > 0) {
                to.addOption(option.toBuilder().names(free).build());
            }
        }
    }

    private static void prepare(CommandSpec command, String version) {
        command.version("jmpi " + version);
        UsageMessageSpec usage = command.usageMessage();
        // The empty lines that set a description apart in --help would break a man page's NAME section.
        usage.description(Stream.of(usage.description())
                .map(text -> text.replaceAll("^%n|%n$", ""))
                .toArray(String[]::new));
        // A footer without a heading would be left out.
        usage.footerHeading(usage.footer().length > 0 ? "Notes%n" : "");
        // AsciiDoc joins the lines of a paragraph, unless it is marked or they end in a plus sign.
        usage.footer(Stream.of(usage.footer())
                .map(text -> text.replaceFirst("^%n", "%n[%%hardbreaks]%n"))
                .toArray(String[]::new));
        if (usage.customSynopsis().length > 0) {
            usage.customSynopsis(Stream.of(usage.customSynopsis()).map(String::strip).collect(joining(" +%n")));
        }
    }
}
