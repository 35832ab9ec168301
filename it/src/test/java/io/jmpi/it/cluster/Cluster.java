package io.jmpi.it.cluster;

import io.jmpi.it.Jmpirun;
import java.io.IOException;
import java.util.List;

/**
 * Hosts with their own network stacks, processes and {@code /dev/shm}, which is their {@code TMPDIR} too. From
 * any of them, a plain {@code ssh} reaches the {@link #NODES}. All see the JDK, the checkout and the test's folder.
 */
interface Cluster extends AutoCloseable {
    String HEAD = "head";
    List<String> NODES = List.of("node1", "node2", "node3");

    /** Makes {@code command} run as root on a host, by a way that needs no network. Variables are not passed on. */
    Jmpirun on(String host, Jmpirun command);

    @Override
    void close() throws IOException;
}
