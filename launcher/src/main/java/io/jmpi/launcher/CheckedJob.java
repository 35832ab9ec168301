package io.jmpi.launcher;

import io.jmpi.launcher.JobPlan.RankLocation;
import io.jmpi.launcher.hosts.Host;
import io.jmpi.launcher.node.Assignment;
import io.jmpi.launcher.node.Assignment.AppRanks;
import io.jmpi.launcher.node.Assignment.LaunchedRank;
import io.jmpi.launcher.output.Output;
import io.jmpi.launcher.program.AppContext;
import io.jmpi.launcher.program.ProgramCheck;
import io.jmpi.launcher.program.SourceCompiler;
import io.jmpi.launcher.remote.RemoteShell;
import io.jmpi.runtime.bootstrap.server.Coordinator;
import io.jmpi.runtime.jvm.Program;
import io.jmpi.runtime.settings.Settings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A plan whose options and settings are known to be good.
 *
 * @param settings by app context
 */
record CheckedJob(
        JobPlan plan,
        List<Settings> settings,
        Set<Host> remoteHosts,
        RemoteShell shell,
        boolean bindsToCores,
        @Nullable Duration timeout) {

    static CheckedJob of(JobPlan plan) {
        LaunchOptions options = plan.options();
        List<Settings> settings = new ArrayList<>();
        for (AppContext app : plan.apps()) {
            settings.add(RankSettings.resolve(app.program().jvmOptions(), app.variables()));
        }
        Set<Host> remoteHosts = new HashSet<>();
        for (RankLocation location : plan.locations()) {
            remoteHosts.add(location.host());
        }
        remoteHosts.removeIf(Host::isLocal);
        RemoteShell shell = RemoteShell.choose(options.remoteShell, System.getenv());
        return new CheckedJob(plan, settings, remoteHosts, shell, options.bindsToCores(), options.timeout());
    }

    /** Compiles sources, and checks the programs that run here. A login host may well lack what the others need. */
    CheckedJob readyToRun() {
        BitSet runHere = new BitSet();
        for (RankLocation location : plan.locations()) {
            if (!remoteHosts.contains(location.host())) {
                runHere.set(location.app());
            }
        }
        List<AppContext> apps = new ArrayList<>();
        for (AppContext app : plan.apps()) {
            if (runHere.get(apps.size())) {
                ProgramCheck.check(app);
                RankSettings.checkFabric(settings.get(apps.size()), app.variables());
            }
            apps.add(app.program().form() == Program.Form.SOURCE ? SourceCompiler.compile(app) : app);
        }
        JobPlan compiled = new JobPlan(plan.options(), apps, plan.locations());
        return new CheckedJob(compiled, settings, remoteHosts, shell, bindsToCores, timeout);
    }

    /** For messages. */
    String nameOf(int rank) {
        return "rank " + rank
                + (remoteHosts.isEmpty()
                        ? ""
                        : " on " + plan.locations().get(rank).host());
    }

    /** Each host's ranks. All names for this host count as one host. */
    Map<Host, Assignment> assign(Coordinator coordinator) {
        Map<Host, Map<Integer, AppRanks>> shares = new LinkedHashMap<>();
        for (int rank = 0; rank < plan.size(); rank++) {
            RankLocation location = plan.locations().get(rank);
            shares.computeIfAbsent(
                            remoteHosts.contains(location.host()) ? location.host() : Host.LOCALHOST,
                            _ -> new TreeMap<>())
                    .computeIfAbsent(
                            location.app(), app -> new AppRanks(plan.apps().get(app), new ArrayList<>()))
                    .ranks()
                    .add(new LaunchedRank(rank, coordinator.environment(rank)));
        }
        Assignment common = new Assignment(
                coordinator.jobId(),
                bindsToCores,
                Output.terminals(),
                settings.getFirst().failureLimit(),
                List.of());
        Map<Host, Assignment> assignments = new LinkedHashMap<>();
        shares.forEach((host, own) -> assignments.put(host, common.with(List.copyOf(own.values()))));
        return assignments;
    }
}
