package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.runtime.bootstrap.protocol.JobUri;
import java.net.InetAddress;

/**
 * A process's rank, and where rank 0 is to be found, under a system that only sets variables.
 *
 * @param source what makes this process part of a job, for messages
 * @param master rank 0's host
 * @param storeHasPort whether torchrun's own store listens on that port
 */
record MeetingPoint(String source, int rank, int size, String master, int port, boolean storeHasPort, boolean oneHost) {
    static final String BATCH_NODES = "AWS_BATCH_JOB_NUM_NODES";

    private static final String PORT = "MASTER_PORT";

    /** For systems that name no port. It lies below Linux's ephemeral ports, and is neither of PyTorch's. */
    private static final int DEFAULT_PORT = 29_700;

    static MeetingPoint ofTorchrun(Variables variables) {
        int size = variables.number("WORLD_SIZE", 1, JobUri.MAX_SIZE);
        int rank = variables.number("RANK", 0, size - 1);
        String master = variables.text("MASTER_ADDR");
        return new MeetingPoint(
                "RANK and WORLD_SIZE",
                rank,
                size,
                master,
                variables.number(PORT, 1, JobUri.MAX_PORT),
                variables.is("TORCHELASTIC_USE_AGENT_STORE", "True"),
                variables.has("LOCAL_WORLD_SIZE")
                        ? variables.number("LOCAL_WORLD_SIZE", 1, JobUri.MAX_SIZE) == size
                        : spellsLoopback(master));
    }

    /** The main node is rank 0 whatever its index, since Batch gives out no other address, and that only to others. */
    static MeetingPoint ofAwsBatch(Variables variables) {
        int size = variables.number(BATCH_NODES, 1, JobUri.MAX_SIZE);
        int index = variables.number("AWS_BATCH_JOB_NODE_INDEX", 0, size - 1);
        int rank = Math.floorMod(index - variables.number("AWS_BATCH_JOB_MAIN_NODE_INDEX", 0, size - 1), size);
        String master = rank == 0 ? "localhost" : variables.text("AWS_BATCH_JOB_MAIN_NODE_PRIVATE_IPV4_ADDRESS");
        return new MeetingPoint("AWS Batch's variables", rank, size, master, port(variables), false, false);
    }

    static MeetingPoint ofSageMaker(SageMakerHosts training, Variables variables) {
        return new MeetingPoint(
                "SageMaker's hosts in " + training.source(),
                training.index(),
                training.hosts().size(),
                training.hosts().getFirst(),
                port(variables),
                false,
                false);
    }

    private static int port(Variables variables) {
        return variables.has(PORT) ? variables.number(PORT, 1, JobUri.MAX_PORT) : DEFAULT_PORT;
    }

    private static boolean spellsLoopback(String host) {
        try {
            return host.equalsIgnoreCase("localhost")
                    || InetAddress.ofLiteral(host).isLoopbackAddress();
        } catch (IllegalArgumentException aName) {
            return false;
        }
    }
}
