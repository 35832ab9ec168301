package io.jmpi.launcher.remote;

import io.jmpi.launcher.base.JobResult;
import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.hosts.Host;
import io.jmpi.launcher.placement.CpuTopology;
import io.jmpi.launcher.remote.AgentMessage.Describe;
import io.jmpi.launcher.remote.AgentMessage.Described;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Asks other hosts for their topologies, each through an agent that does nothing else. It comes before the job, whose
 * size may depend on the answers.
 */
public final class TopologyQuery {
    private final Map<Host, CpuTopology> answers = new ConcurrentHashMap<>();

    /** Succeeds once all hosts have answered. */
    private final CompletableFuture<JobResult> outcome = new CompletableFuture<>();

    private final int hostCount;

    private TopologyQuery(int hostCount) {
        this.hostCount = hostCount;
    }

    /** Asks all of {@code hosts} at once, of which there must be at least one. */
    public static Map<Host, CpuTopology> ask(
            List<Host> hosts, RemoteShell shell, Duration failureLimit, Consumer<String> shellOutput) {
        TopologyQuery query = new TopologyQuery(hosts.size());
        List<AgentConnection> agents = new ArrayList<>();
        for (Host host : hosts) {
            agents.add(new AgentConnection(
                    host, shell, "the query of the topology", failureLimit, query.new Session(host), shellOutput));
            agents.getLast().start();
        }
        JobResult result = query.outcome.join();
        agents.forEach(AgentConnection::end);
        try {
            for (AgentConnection agent : agents) {
                agent.close();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (result.exitCode() != 0) {
            throw new LaunchException(result.message());
        }
        return query.answers;
    }

    private final class Session implements AgentConnection.Listener {
        private final Host host;

        Session(Host host) {
            this.host = host;
        }

        @Override
        public void connected(AgentLink link) {
            link.post(new Describe());
        }

        @Override
        public boolean handle(AgentMessage message, AgentLink link) {
            if (!(message instanceof Described(CpuTopology topology))) {
                return false;
            }
            answers.put(host, topology);
            if (answers.size() == hostCount) {
                outcome.complete(JobResult.SUCCESS);
            }
            return true;
        }

        @Override
        public void failed(JobResult result) {
            outcome.complete(result);
        }
    }
}
