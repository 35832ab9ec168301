package io.jmpi.compat.dpm;

import static io.jmpi.compat.base.ErrorClass.ERR_SPAWN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.Communicator;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CollectiveErrorCheck;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Job;
import io.jmpi.compat.comm.ProcessId;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One collective spawn. The root starts the processes on its host, and all form a joint job with them. */
public final class Spawning {
    private final Universe universe;
    private final CommHandle parents;
    private final int root;
    private @Nullable SpawnServer server;

    public Spawning(Universe universe, CommHandle parents, int root) {
        this.universe = universe;
        this.parents = parents;
        this.root = root;
    }

    /** Only the root asks for the commands. */
    public CommHandle run(Supplier<List<SpawnCommand>> commands) {
        try {
            byte[] ticket = CollectiveErrorCheck.fromRoot(parents.communicator, root, () -> start(commands.get()));
            Job job = universe.join(new String(ticket, UTF_8), parents.rank(), root, server);
            Communicator both = job.mpi.world();
            // The other half is the children's world.
            both.split(0, 0).close();
            return CommHandle.inter(job, both, parents.size());
        } catch (RuntimeException e) {
            String earlyExit = server == null ? null : server.earlyExit();
            universe.abandon(server);
            if (e instanceof MpiError) {
                throw e;
            }
            throw ERR_SPAWN.error("spawn failed: " + Objects.requireNonNullElse(earlyExit, MpiError.messageOf(e)), e);
        }
    }

    private byte[] start(List<SpawnCommand> commands) {
        int children = commands.stream().mapToInt(SpawnCommand::copies).sum();
        SpawnServer host = universe.host(parents.job, parents.size() + children);
        server = host;
        long world = ThreadLocalRandom.current().nextLong();
        long pid = ProcessHandle.current().pid();
        int rank = 0;
        for (int number = 0; number < commands.size(); number++) {
            SpawnCommand command = commands.get(number);
            for (int copy = 0; copy < command.copies(); copy++) {
                SpawnEnvironment spawned = new SpawnEnvironment(
                        host.ticket(), parents.size(), root, pid, new ProcessId(world, rank++), number);
                host.watch(command.start(spawned), "the spawned " + command.program());
            }
        }
        return host.ticket().getBytes(UTF_8);
    }
}
