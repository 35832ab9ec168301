package io.jmpi.launcher;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.program.Installation;
import io.jmpi.runtime.info.HostReport;
import io.jmpi.runtime.settings.Settings;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command {@code jmpi info}. It runs as a job of one rank, and so reports what a rank would find. */
@Command(
        name = "info",
        description = "Show the JDK, libfabric, devices, the settings, and what is wrong with this host.")
final class InfoCommand implements IntSupplier {
    private static final String CHECK = "io.jmpi.runtime.info.HostCheck";

    @Option(
            names = "--check",
            description =
                    "Instead, move each kind of memory between two processes, verify it and print how it was moved.")
    private boolean check;

    @Override
    public int getAsInt() {
        System.out.println(Commands.version());
        System.out.printf("%-12s%s at %s%n", "JDK", Runtime.version(), System.getProperty("java.home"));
        // Checked here, a bad setting gets one line instead of a stack trace.
        var _ = RankSettings.resolve(List.of(), Map.of());
        return check
                ? check()
                : Launch.runAlone(Installation.builtIn(InfoCommand.class.getName(), List.of(), List.of()));
    }

    /** Within the host, and then over the provider that would carry messages between hosts. */
    private static int check() {
        int withinHost = checkOver("auto");
        try {
            return Math.max(withinHost, checkOver("ofi"));
        } catch (LaunchException unavailable) {
            System.out.println("Not checked over libfabric: " + unavailable.getMessage());
            return withinHost;
        }
    }

    private static int checkOver(String transport) {
        LaunchOptions options = new LaunchOptions(2);
        Commands.parser(options).parseArgs("--transport", transport, "--timeout", "300");
        return Launch.run(JobPlan.onThisHost(options, Installation.builtIn(CHECK, List.of(), List.of())));
    }

    /** Runs in the rank. */
    public static void main(String[] args) {
        HostReport.lines(Settings.resolve(Map.of())).forEach(System.out::println);
    }
}
