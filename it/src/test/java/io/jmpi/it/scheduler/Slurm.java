package io.jmpi.it.scheduler;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A real Slurm cluster, cut off from the machine's network. Each node has its own host name, address, processes and
 * {@code /dev/shm}, and four device files that stand for GPUs. All share the file system.
 * Commands run on a login host, {@code head}.
 *
 * {@snippet :
 * try (Slurm slurm = Slurm.start(folder, 2)) {
 *     slurm.command("srun", "-N2", "hostname").run().assertSuccess();
 * }
 * }
 */
public final class Slurm implements AutoCloseable {
    /** What each node claims to have, whatever the machine has. */
    public static final int CPUS_PER_NODE = 4;

    private static final Duration START_LIMIT = Duration.ofSeconds(60);

    private static final String CONFIGURATION = """
            ClusterName=test
            SlurmctldHost=head
            SlurmUser=root
            AuthType=auth/munge
            MpiDefault=none
            MailProg=/bin/true
            ProctrackType=proctrack/linuxproc
            TaskPlugin=task/none
            SelectType=select/cons_tres
            SelectTypeParameters=CR_CPU
            SlurmdParameters=config_overrides
            SchedulerParameters=sched_interval=1,batch_sched_delay=0
            ReturnToService=2
            KillWait=2
            TmpFS=/dev/shm
            StateSaveLocation=%1$s/state
            SlurmctldPidFile=%1$s/slurmctld.pid
            SlurmctldLogFile=%1$s/slurmctld.log
            SlurmdSpoolDir=%1$s/%%n
            SlurmdPidFile=%1$s/%%n.pid
            SlurmdLogFile=%1$s/%%n.log
            GresTypes=gpu
            NodeName=node[1-%2$d] CPUs=%3$d Gres=gpu:4
            PartitionName=all Nodes=ALL Default=YES
            """;

    private static final String SET_UP = """
            mkdir /run/munge state $nodes
            for gpu in 0 1 2 3; do mknod /run/gpu$gpu c 1 3; done
            echo 'Name=gpu File=/run/gpu[0-3]' >gres.conf
            mungekey --create --keyfile=/run/munge/key
            munged --key-file=/run/munge/key --log-file=/run/munge/log --seed-file=/run/munge/seed
            export SLURM_CONF=$PWD/slurm.conf
            slurmctld -c
            """;

    private final Path folder;
    private final int nodes;
    private final Sandbox sandbox;

    private Slurm(Path folder, int nodes, Sandbox sandbox) {
        this.folder = folder;
        this.nodes = nodes;
        this.sandbox = sandbox;
    }

    /** Returns once all nodes are idle. All state and logs go in {@code folder}. Skips the test unless it is root's. */
    public static Slurm start(Path folder, int nodes) throws IOException, InterruptedException {
        assumeTrue(Sandbox.ROOT, "slurmd sets its tasks' groups, which only root may do");
        Files.writeString(folder.resolve("slurm.conf"), CONFIGURATION.formatted(folder, nodes, CPUS_PER_NODE));
        // No plugin here uses control groups, but left to itself slurmd would ask systemd for one.
        Files.writeString(folder.resolve("cgroup.conf"), "CgroupPlugin=cgroup/v1\n");
        Slurm slurm = new Slurm(folder, nodes, Sandbox.withNodes(folder, nodes, SET_UP, "slurmd -D"));
        try {
            slurm.awaitIdle();
            return slurm;
        } catch (IOException | InterruptedException | RuntimeException | Error e) {
            slurm.close();
            throw e;
        }
    }

    /** {@code node1}, {@code node2} and so on, at 192.0.2.1 and up. The names resolve on every host. */
    public List<String> nodes() {
        return IntStream.rangeClosed(1, nodes).mapToObj(n -> "node" + n).toList();
    }

    /** A command such as {@code srun}, {@code salloc} or {@code sbatch}, to run on the login host in the folder. */
    public Jmpirun command(String executable, String... args) {
        return sandbox.enter(Jmpirun.command(executable, args))
                .env("SLURM_CONF", folder.resolve("slurm.conf").toString());
    }

    /** Fails unless every JVM on every host ends without further help. */
    public void assertNoJvmIsLeft() throws InterruptedException {
        sandbox.assertNoJvmIsLeft();
    }

    /** What the daemons have logged so far. */
    public String logs() throws IOException {
        StringBuilder text = new StringBuilder();
        try (Stream<Path> files = Files.list(folder)) {
            for (Path log :
                    files.filter(file -> file.toString().endsWith(".log")).toList()) {
                text.append("--- ").append(log.getFileName()).append('\n').append(Files.readString(log));
            }
        }
        return text.toString();
    }

    /** Ends the daemons and all jobs. */
    @Override
    public void close() throws IOException {
        sandbox.close();
    }

    private void awaitIdle() throws IOException, InterruptedException {
        long start = System.nanoTime();
        while (command("sinfo", "-h", "-N", "-o", "%t").run().lines().stream()
                        .filter("idle"::equals)
                        .count()
                < nodes) {
            if (System.nanoTime() - start > START_LIMIT.toNanos()) {
                throw new AssertionError("Slurm's nodes did not come up\n" + logs());
            }
            Thread.sleep(100);
        }
    }
}
