package io.jmpi.launcher;

import io.jmpi.launcher.JobPlan.Spot;
import io.jmpi.launcher.hosts.Host;
import io.jmpi.launcher.node.Assignment;
import io.jmpi.launcher.node.Assignment.Seat;
import io.jmpi.launcher.node.Assignment.Share;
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
 * @param settings by task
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
        for (AppContext task : plan.tasks()) {
            settings.add(RankSettings.resolve(task.program().jvmOptions(), task.variables()));
        }
        Set<Host> remoteHosts = new HashSet<>();
        for (Spot spot : plan.spots()) {
            remoteHosts.add(spot.host());
        }
        remoteHosts.removeIf(Host::isLocal);
        RemoteShell shell = RemoteShell.choose(options.remoteShell, System.getenv());
        return new CheckedJob(plan, settings, remoteHosts, shell, options.bindsToCores(), options.timeout());
    }

    /** Compiles sources, and checks the tasks that run here. A login host may well lack what the others need. */
    CheckedJob readyToRun() {
        BitSet runHere = new BitSet();
        for (Spot spot : plan.spots()) {
            if (!remoteHosts.contains(spot.host())) {
                runHere.set(spot.task());
            }
        }
        List<AppContext> tasks = new ArrayList<>();
        for (AppContext task : plan.tasks()) {
            if (runHere.get(tasks.size())) {
                ProgramCheck.check(task);
                RankSettings.checkFabric(settings.get(tasks.size()), task.variables());
            }
            tasks.add(task.program().form() == Program.Form.SOURCE ? SourceCompiler.compile(task) : task);
        }
        JobPlan compiled = new JobPlan(plan.options(), tasks, plan.spots());
        return new CheckedJob(compiled, settings, remoteHosts, shell, bindsToCores, timeout);
    }

    /** For messages. */
    String nameOf(int rank) {
        return "rank " + rank
                + (remoteHosts.isEmpty() ? "" : " on " + plan.spots().get(rank).host());
    }

    /** Each host's share. This host's is one, by however many names it goes. */
    Map<Host, Assignment> assign(Coordinator coordinator) {
        Map<Host, Map<Integer, Share>> shares = new LinkedHashMap<>();
        for (int rank = 0; rank < plan.size(); rank++) {
            Spot spot = plan.spots().get(rank);
            shares.computeIfAbsent(
                            remoteHosts.contains(spot.host()) ? spot.host() : Host.LOCALHOST, _ -> new TreeMap<>())
                    .computeIfAbsent(spot.task(), task -> new Share(plan.tasks().get(task), new ArrayList<>()))
                    .seats()
                    .add(new Seat(rank, coordinator.environment(rank)));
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
