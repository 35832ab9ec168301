package io.jmpi.launcher;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.program.Installation;
import io.jmpi.ofi.Libfabric;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.provider.Provider;
import io.jmpi.runtime.info.HostReport;
import io.jmpi.runtime.jvm.Program;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
            description = "Instead, verify each kind of memory, and the GPUs' kernels, IPC and streams.")
    private boolean check;

    @Override
    public int getAsInt() {
        System.out.println(Commands.version());
        System.out.printf("%-12s%s at %s%n", "JDK", Runtime.version(), System.getProperty("java.home"));
        // Checked here, a bad setting gets one line instead of a stack trace.
        Settings settings = RankSettings.resolve(List.of(), Map.of());
        return check
                ? check(settings)
                : Launch.runAlone(Installation.builtIn(InfoCommand.class.getName(), List.of(), List.of()));
    }

    /** Within the host, and then over the transport that would join hosts. */
    private static int check(Settings settings) {
        int withinHost = checkOn(1, "auto");
        try {
            return Math.max(withinHost, checkOn(2, transportBetweenHosts(settings)));
        } catch (LaunchException unavailable) {
            System.out.println("Not checked over libfabric: " + unavailable.getMessage());
            return withinHost;
        }
    }

    /** With {@code auto}, the ranks choose as those of a real job would. */
    private static String transportBetweenHosts(Settings settings) {
        if (settings.namesFabric()) {
            return "ofi";
        }
        return !settings.allowsTransport("ofi") || hasOnlyShm(settings) ? "tcp" : "auto";
    }

    /** That provider joins the pretended hosts of one machine, but no real ones. */
    private static boolean hasOnlyShm(Settings settings) {
        try {
            Libfabric.limitDevicesTo(Set.of());
            return Libfabric.load(settings.get(Setting.LIBFABRIC).orElse(null)).providers().stream()
                    .findFirst()
                    .filter(best -> best.name().equals(Provider.SHM))
                    .isPresent();
        } catch (OfiException explainedByTheRanks) {
            return false;
        }
    }

    private static int checkOn(int hosts, String transport) {
        LaunchOptions options = new LaunchOptions(2);
        Commands.parser(options).parseArgs("--transport", transport, "--timeout", "300");
        Program program = Installation.builtIn(CHECK, List.of(), List.of(Integer.toString(hosts)));
        return Launch.run(JobPlan.onThisHost(options, program));
    }

    /** Runs in the rank. */
    public static void main(String[] args) {
        HostReport.lines(Settings.resolve(Map.of())).forEach(System.out::println);
    }
}
