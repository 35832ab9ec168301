package io.jmpi.launcher;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.program.Installation;
import java.util.List;
import java.util.function.IntSupplier;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;

/** The command {@code jmpi}. */
@Command(
        name = "jmpi",
        description = "%nDescribes this installation of jmpi and measures it. To run a program, use jmpirun.%n",
        subcommands = {InfoCommand.class, Jmpi.ClassPath.class, BenchCommand.class},
        footer = {
            "%nExamples:",
            "  jmpi info",
            "  javac -cp \"$(jmpi classpath)\" Main.java",
            "  jmpi bench latency --transport ofi --provider tcp"
        })
public final class Jmpi {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = CommandLine.ScopeType.INHERIT,
            description = "Show this help.")
    @SuppressWarnings("UnusedVariable") // picocli acts on it.
    private boolean help;

    @Option(
            names = {"-V", "--version"},
            description = "Show the version.")
    private boolean version;

    private Jmpi() {}

    public static void main(String[] args) {
        if (args.length > 0 && args[0].equals(BenchCommand.NAME)) {
            Commands.runAndExit(
                    "jmpi bench", () -> BenchCommand.run(List.of(args).subList(1, args.length)));
        } else {
            Commands.runAndExit("jmpi", () -> new Jmpi().run(args));
        }
    }

    private int run(String[] args) {
        CommandLine parser = Commands.parser(this);
        ParseResult parsed = parser.parseArgs(args);
        if (CommandLine.printHelpIfRequested(parsed)) {
            return 0;
        }
        if (version) {
            System.out.println(Commands.version());
            return 0;
        }
        if (parsed.hasSubcommand() && parsed.subcommand().commandSpec().userObject() instanceof IntSupplier command) {
            return command.getAsInt();
        }
        parser.usage(System.err);
        return LaunchException.EXIT_CODE;
    }

    @Command(name = "classpath", description = "Print jmpi's jars, for the -cp option of javac and java.")
    static final class ClassPath implements IntSupplier {
        @Override
        public int getAsInt() {
            System.out.println(Installation.classPath());
            return 0;
        }
    }
}
