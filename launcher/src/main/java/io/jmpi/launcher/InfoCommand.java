package io.jmpi.launcher;

import io.jmpi.runtime.HostReport;
import io.jmpi.runtime.settings.Settings;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import picocli.CommandLine.Command;

/** The command {@code jmpi info}. It runs as a job of one rank, and so reports what a rank would find. */
@Command(name = "info", description = "Show the JDK, libfabric, the settings, and what is wrong with this host.")
final class InfoCommand implements IntSupplier {
    @Override
    public int getAsInt() {
        System.out.println(Commands.version());
        System.out.printf("%-12s%s at %s%n", "JDK", Runtime.version(), System.getProperty("java.home"));
        // Checked here, a bad setting gets one line instead of a stack trace.
        var _ = RankSettings.resolve(List.of(), Map.of());
        return Launch.runAlone(Program.builtIn(InfoCommand.class, List.of(), List.of()));
    }

    /** The rank's part. */
    public static void main(String[] args) {
        HostReport.lines(Settings.resolve(Map.of())).forEach(System.out::println);
    }
}
